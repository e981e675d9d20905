package webhook

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

func idempotent(_ *spec.Tool, s *tool.Spec) { s.Idempotent = true }

func TestDroppedConnectionIsRetriedOnlyForARepeatableTool(t *testing.T) {
	var drops atomic.Int32
	u := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/drop" && drops.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
	})
	wantResult(t, invoke(t, u.tool(t, `"url":"/"`), `{}`), tool.Success, "")
	wantResult(t, invoke(t, u.tool(t, `"url":"/drop"`), `{}`), tool.Interrupted, "may have taken effect")
	if got := drops.Swap(0); got != 1 {
		t.Errorf("the side effect arrived %d times", got)
	}
	wantResult(t, invoke(t, u.tool(t, `"url":"/"`, idempotent), `{}`), tool.Success, "")
	wantResult(t, invoke(t, u.tool(t, `"url":"/drop"`, idempotent), `{}`), tool.Success, "")
}

func TestCutOffAnswerIsInterrupted(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half")
	})
	wantResult(t, invoke(t, u.tool(t, `"url":"/"`), `{}`), tool.Interrupted, "")
	wantResult(t, invoke(t, u.tool(t, `"url":"/","method":"HEAD"`), `{}`), tool.Success, "")
}

func TestCancellationTellsWhetherAnythingWasSent(t *testing.T) {
	ctx, cancel := context.WithCancel(callContext(t))
	defer cancel()
	made := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}).tool(t, `"url":"/","method":"DELETE"`)
	wantResult(t, made.Invoke(ctx, tool.Use{}), tool.Interrupted, "")
	wantResult(t, made.Invoke(ctx, tool.Use{}), tool.Unavailable, "nothing was sent")
}

func TestOnlyFailuresToAnswerOpenTheBreaker(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	for range 20 {
		wantResult(t, invoke(t, u.tool(t, `"url":"/"`), `{}`), tool.ToolError, "HTTP 500")
	}
	u.client.Close()
	u.Close()
	for range 10 {
		result := invoke(t, u.tool(t, `"url":"/?key=hush"`), `{}`)
		if wantResult(t, result, tool.Unavailable, "refused"); strings.Contains(result.Content[0].Text, "hush") {
			t.Errorf("the URL is in %+v", result)
		}
	}
	wantResult(t, invoke(t, u.tool(t, `"url":"/other"`, idempotent), `{}`), tool.Unavailable, "circuit breaker")
}

func TestRedirects(t *testing.T) {
	elsewhere, strays := record(t)
	var loops atomic.Int32
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch status, _ := strconv.Atoi(r.URL.Path[1:]); r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/loop":
			loops.Add(1)
			http.Redirect(w, r, "/loop", http.StatusTemporaryRedirect)
		case "/end":
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprintf(w, "%s %s.", r.Method, body)
		default:
			http.Redirect(w, r, "/end", status)
		}
	})
	wantResult(t, invoke(t, u.tool(t, `"url":"/307"`), `{"a":1}`), tool.Success, `POST {"a":1}.`)
	wantResult(t, invoke(t, u.tool(t, `"url":"/303"`), `{"a":1}`), tool.Success, `GET .`)
	wantResult(t, invoke(t, u.tool(t, `"url":"/301","method":"GET"`), `{}`), tool.Success, `GET .`)
	wantResult(t, invoke(t, u.tool(t, `"url":"/301"`), `{}`), tool.ToolError, "redirect to /end was not followed")
	wantResult(t, invoke(t, u.tool(t, `"url":"/away"`), `{}`), tool.ToolError, "HTTP 307")
	wantResult(t, invoke(t, u.tool(t, `"url":"/loop"`), `{}`), tool.ToolError, "HTTP 307")
	if len(strays) != 0 || loops.Load() != 1 {
		t.Errorf("%d requests left the origin, and the loop ran %d times", len(strays), loops.Load())
	}
}

func TestRejectedTokenIsReplaced(t *testing.T) {
	var issued atomic.Int32
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"access_token":"t%d"}`, issued.Add(1))
		} else if r.Header.Get("Authorization") != "Bearer t2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	made := u.tool(t, `"url":"/","oauth2":{"tokenUrl":"`+u.URL+`/token","clientId":"app","clientSecret":"{{secret.key}}"}`)
	wantResult(t, invoke(t, made, `{}`), tool.ToolError, "HTTP 401")
	wantResult(t, invoke(t, made, `{}`), tool.Success, "")
	wantResult(t, invoke(t, made, `{}`), tool.Success, "")
}
