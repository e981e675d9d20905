package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

type todoList struct {
	Todos []todo `json:"todos" jsonschema:"maxItems=200" jsonschema_description:"Every task, in order. An empty list clears it."`
}

type todo struct {
	Content string `json:"content" jsonschema:"minLength=1,maxLength=2000" jsonschema_description:"What is to be done."`
	Status  string `json:"status" jsonschema:"enum=pending,enum=in_progress,enum=completed,default=pending"`
}

func readTodos(ctx context.Context, w *Workspace, _ struct{}) (tool.Result, error) {
	if err := checkKey(w.key); err != nil {
		return tool.Result{}, err
	}
	list, err := w.service.db.Todos(ctx, w.key)
	if errors.Is(err, store.ErrNotFound) {
		list, err = json.Marshal(todoList{})
	}
	return tool.JSON(list), err
}

func writeTodos(ctx context.Context, w *Workspace, in todoList) (tool.Result, error) {
	list, err := json.Marshal(in)
	if err == nil {
		err = w.change(ctx, func(locked *store.LockedWorkspace) error { return locked.SetTodos(ctx, list) })
	}
	return tool.Text(fmt.Sprintf("The to-do list has %s.", count(len(in.Todos), "task"))), err
}
