package cli

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/rawjson"
)

type callsCommand struct {
	Remote `embed:""`
	List   callsList `cmd:"" default:"withargs" help:"List calls, newest first."`
	Show   callsShow `cmd:"" help:"Show a call's whole record."`
	Tail   callsTail `cmd:"" help:"Follow calls as they finish or ask for approval."`
}

// CallFilter holds the flags that select calls.
type CallFilter struct {
	Tool         string         `predictor:"tool" help:"Only calls of this tool."`
	Outcome      client.Outcome `enum:",${outcomes}" default:"" placeholder:"OUTCOME" help:"Only calls with this outcome, such as tool_error or pending_approval."`
	Caller       string         `help:"Only this caller's calls."`
	Conversation string         `placeholder:"ID" help:"Only calls in this conversation."`
	ToolUseID    string         `placeholder:"ID" help:"Only calls to which the model gave this id."`
	Parent       string         `placeholder:"ID" help:"Only the children of this call, such as its hooks."`
}

// callPage is a [client.CallList] that also keeps each record as it came.
type callPage struct {
	calls         []reply[client.Call]
	next, horizon string
}

func (s *session) listCalls(f CallFilter, cursor string, size int) (callPage, error) {
	list, err := read[client.CallList](s.api.ListCalls(s.ctx, &client.ListCallsParams{
		Tool: f.Tool, Outcome: f.Outcome, Caller: f.Caller, Conversation: f.Conversation, ToolUseID: f.ToolUseID, Parent: f.Parent,
		Cursor: cursor, Limit: size,
	}))
	if err != nil {
		return callPage{}, err
	}
	page := callPage{next: list.value.Next, horizon: list.value.Horizon}
	for i, raw := range rawjson.Items(rawjson.Members(list.raw).Get("calls")) {
		page.calls = append(page.calls, reply[client.Call]{value: list.value.Calls[i], raw: raw})
	}
	return page, nil
}

func (s *session) collectCalls(f CallFilter, limit uint) (calls []reply[client.Call], more bool, err error) {
	return collect(limit, func(cursor string, size int) ([]reply[client.Call], string, error) {
		page, err := s.listCalls(f, cursor, size)
		return page.calls, page.next, err
	})
}

// Limited is the flag of a long listing.
type Limited struct {
	Limit uint `short:"n" default:"50" help:"The most entries to list, or 0 for all."`
}

func (l Limited) noteMore(p *program, more bool) {
	if more {
		p.notef("These are the newest %d. For more, raise --limit; 0 lists all.", l.Limit)
	}
}

type callsList struct {
	CallFilter `embed:""`
	Limited    `embed:""`
}

func (c *callsList) Run(s *session) error {
	stop := s.progress("Reading calls")
	calls, more, err := s.collectCalls(c.CallFilter, c.Limit)
	if stop(); err != nil {
		return err
	}
	defer c.noteMore(s.program, more)
	var raws []json.RawMessage
	for _, call := range calls {
		raws = append(raws, call.raw)
	}
	return s.show(rawjson.Object{{Name: "calls", Value: rawjson.Array(raws...)}}.JSON(), func() error {
		return table(s.program, "calls", callHeadings, calls, func(call reply[client.Call]) []string { return callRow(call.value) })
	})
}

const callHeadings = "ID TIME TOOL CALLER OUTCOME TOOK INPUT"

func callRow(call client.Call) []string {
	took := ""
	if final(call) {
		took = time.Duration(call.DurationMs * float64(time.Millisecond)).Round(time.Millisecond).String()
	}
	const inputWidth = 40
	input := cmp.Or(string(call.EffectiveInput), string(call.Input), call.RawInput)
	return []string{call.ID, timestamp(call.CreatedAt), clip(call.Tool, cellWidth), call.Caller, string(call.Outcome), took, clip(input, inputWidth)}
}

// CallID is the argument of a command about one call.
type CallID struct {
	ID string `arg:"" help:"The call's id."`
}

type callsShow struct {
	CallID `embed:""`
	Wait   bool `short:"w" help:"Wait for the call to finish, and exit as 'gateway call' would."`
}

func (c *callsShow) Run(s *session) error {
	call, err := s.getCall(s.ctx, c.ID, "")
	if err == nil && c.Wait && !final(call.value) {
		call, err = s.await(s.ctx, c.ID)
	}
	if err != nil {
		return err
	}
	err = s.show(call.raw, func() error {
		if err := s.printFields(call.raw, "result"); err != nil || call.value.Result.Content == nil {
			return err
		}
		return s.println("result:\n" + indented(resultText(call.value.Result, true)))
	})
	if err != nil || !c.Wait {
		return err
	}
	return verdict(call.value)
}
