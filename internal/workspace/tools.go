package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// maxOutput keeps an answer below the size at which the gateway would cut it, so that its closing note is seen.
const maxOutput = 64 << 10

// Tools returns the tools of the built-in source "workspace".
func (s *Service) Tools() []tool.Tool {
	return []tool.Tool{
		define(s, "ls", "List the files and directories in one directory of this conversation's workspace, with sizes and types.",
			ls, tool.ReadOnly()),
		define(s, "read_file", "Read a file in the workspace. Text comes as lines, each after its number and a tab. An image or PDF comes as itself.",
			readFile, tool.ReadOnly()),
		define(s, "write_file", "Create a text file in the workspace, or replace all of it. Directories need no creating.",
			writeFile, tool.Idempotent()),
		define(s, "append_file", "Add text to the end of a file in the workspace, creating it if need be. No line break is added.",
			appendFile),
		define(s, "edit_file", "Replace exact text in a file in the workspace. The text must occur once, unless replace_all is set.",
			editFile),
		define(s, "glob", "Find files in the workspace by a pattern for their paths, such as **/*.md.",
			glob, tool.ReadOnly()),
		define(s, "grep", "Search the text files in the workspace for a regular expression. Each matching line comes as path:number:text.",
			grep, tool.ReadOnly()),
		define(s, "read_todos", "Read this conversation's to-do list.",
			readTodos, tool.ReadOnly()),
		define(s, "write_todos", "Replace this conversation's to-do list. Send the whole list each time.",
			writeTodos, tool.Idempotent()),
	}
}

// mistake is an error in what the model asked for.
type mistake string

func (m mistake) Error() string { return string(m) }

func mistakef(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

func define[In any](s *Service, name, description string, run func(context.Context, *Workspace, In) (tool.Result, error), options ...tool.Option) tool.Tool {
	return tool.Func(name, description, func(ctx context.Context, in In) (tool.Result, error) {
		call := tool.CallFrom(ctx)
		if call.Conversation == "" {
			return tool.Failf(tool.Denied, "%v", tool.ErrNoConversation), nil
		}
		result, err := run(ctx, s.Of(call.Caller, call.Conversation), in)
		if err != nil {
			result = s.failure(ctx, err)
		}
		return result, nil
	}, options...)
}

// failure tells the model what it can put right, and keeps the database's details from it.
func (s *Service) failure(ctx context.Context, err error) tool.Result {
	_, mistaken := errors.AsType[mistake](err)
	switch {
	case errors.Is(err, ErrNotFound):
		return tool.Errorf("%v; ls and glob show what is there", err)
	case mistaken || errors.Is(err, ErrQuota) || errors.Is(err, ErrBadPath):
		return tool.Errorf("%v", err)
	case ctx.Err() == nil:
		s.Log.ErrorContext(ctx, "workspace tool failed", "call", tool.CallFrom(ctx).ID, "error", err)
	}
	if store.NeverSent(err) {
		return tool.Failf(tool.Unavailable, "the workspace cannot be reached; nothing was changed")
	}
	return tool.Failf(tool.Interrupted, "the workspace did not answer; a change may or may not have been made")
}

type writeInput struct {
	Path    string `json:"path" jsonschema_description:"The file's path, such as notes/plan.md."`
	Content string `json:"content" jsonschema_description:"The text, stored exactly as given."`
}

func writeFile(ctx context.Context, w *Workspace, in writeInput) (tool.Result, error) {
	file, err := w.Put(ctx, in.Path, "", []byte(in.Content))
	return tool.Text(fmt.Sprintf("Wrote %s to %s.", count(file.Size, "byte"), file.Path)), err
}

func appendFile(ctx context.Context, w *Workspace, in writeInput) (tool.Result, error) {
	file, err := w.Append(ctx, in.Path, []byte(in.Content))
	return tool.Text(fmt.Sprintf("Added %s to %s, which now has %d.", count(len(in.Content), "byte"), file.Path, file.Size)), err
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
