package bridge

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/idle"
)

// A stdio client cannot tell that the gateway restarted. So the bridge subscribes again by
// itself, and then reports a change, since it may have missed one.

const (
	reconnectAfter = time.Second
	listChanged    = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"`
)

// followLegacy passes on list changes for revisions before 2026-07-28. It calls tried after each try to connect.
func (b *bridge) followLegacy(ctx context.Context, tried func()) {
	for first := true; first || idle.For(ctx, reconnectAfter); first = false {
		response, err := b.do(ctx, http.MethodGet, &message{}, nil)
		if tried(); err == nil {
			if !first && response.StatusCode == http.StatusOK {
				b.send([]byte(listChanged + "}"))
			}
			err = readMessages(response, b.send)
		}
		b.Log.Debug("the stream of list changes ended", "error", err)
	}
}

// followSubscription keeps a subscriptions/listen request open.
func (b *bridge) followSubscription(ctx context.Context, request *message) {
	acknowledged := false
	deliver := func(line []byte) {
		switch m := parse(line); {
		case !acknowledged:
			acknowledged = m.Method != ""
			b.send(line)
		case m.Method != "":
			b.send(fmt.Appendf(nil, `%s,"params":{"_meta":{%q:%s}}}`, listChanged, mcp.MetaKeySubscriptionID, request.ID))
		}
	}
	err := b.post(ctx, request, deliver)
	if err != nil && !acknowledged && ctx.Err() == nil {
		b.fail(request, err)
	}
	for acknowledged && idle.For(ctx, reconnectAfter) {
		b.Log.Debug("the stream of list changes ended", "error", b.post(ctx, request, deliver))
	}
}
