package cli

import (
	"strconv"

	"github.com/tool-gateway/gateway/internal/client"
)

type auditCommand struct {
	Remote  `embed:""`
	Kind    client.ChangeKind `enum:",tool,source,toolset,hook,key,secret" default:"" placeholder:"KIND" help:"Only changes to a tool, source, toolset, hook, key or secret."`
	Name    string            `help:"Only changes to things of this name."`
	Limited `embed:""`
}

func (c *auditCommand) Run(s *session) error {
	stop := s.progress("Reading changes")
	changes, more, err := collect(c.Limit, func(cursor string, size int) ([]client.Change, string, error) {
		page, err := read[client.ChangeList](s.api.ListChanges(s.ctx, &client.ListChangesParams{Kind: c.Kind, Name: c.Name, Cursor: cursor, Limit: size}))
		return page.value.Changes, page.value.Next, err
	})
	if stop(); err != nil {
		return err
	}
	defer c.noteMore(s.program, more)
	if s.json {
		return s.printJSON(client.ChangeList{Changes: changes})
	}
	return table(s.program, "changes", "TIME ACTION KIND NAME VERSION BY", changes, func(c client.Change) []string {
		return []string{timestamp(c.At), string(c.Action), string(c.Kind), c.Name, strconv.Itoa(c.Version), c.Actor}
	})
}
