package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// gatewayState is what an instance has if it is the gateway.
type gatewayState struct {
	adminKey, agentKey string
	toolsFile, dataDir string
	// answered counts by outcome the calls that must have a record. Up to inFlight more may have one.
	answered map[string]int
	inFlight int
}

// gateway has default settings, the tools that loads call, and a catalogue of this size.
func gateway(name string, size int) server {
	return server{name, func(in *instance) error {
		toolsFile, err := in.writeFile("tools.yaml", in.lab.toolsFile(size))
		if err != nil {
			return err
		}
		in.gateway = &gatewayState{
			adminKey: rand.Text() + rand.Text(), toolsFile: toolsFile, dataDir: filepath.Join(in.dir, "data"), answered: map[string]int{},
		}
		if err := in.serve(); err != nil {
			return err
		}
		key, err := in.admin("POST", "/v1/keys", `{"caller":"bench","toolsets":["*"]}`)
		in.gateway.agentKey = gjson.Get(key, "key").String()
		return err
	}}
}

// then prepares a server further once it has started.
func (s server) then(prepare func(*instance) error) server {
	return server{s.name, func(in *instance) error {
		if err := s.start(in); err != nil {
			return err
		}
		return prepare(in)
	}}
}

func withSecret() server {
	return shop().then(func(in *instance) error {
		tool := in.lab.orderTool("order_signed_in", "Place an order.", "/order", "", `"headers":{"Authorization":"Bearer {{secret.shop}}"},`)
		return errors.Join(in.put("/v1/secrets/shop", `{"value":"`+rand.Text()+`"}`), in.put("/v1/tools/order_signed_in", tool))
	})
}

// withSource needs source to be an earlier side of the row.
func withSource(source server) server {
	return shop().then(func(in *instance) error {
		return in.put("/v1/sources/shop", `{"mcp":{"url":"http://`+in.peers[source.name].address+`/mcp"}}`)
	})
}

func withWorkspace() server {
	return shop().then(func(in *instance) error {
		return errors.Join(
			in.put("/v1/sources/workspace", `{"builtin":"workspace"}`),
			in.put("/v1/conversations/bench/files/notes.txt?caller=bench", strings.Repeat("The order has "+shipped+".\n", 100)))
	})
}

func withGitHub() server {
	return gateway("gateway with GitHub's API", 0).then(func(in *instance) error {
		_, err := importGitHub(in, 0)
		return err
	})
}

// serve returns once the gateway says that it is ready.
func (in *instance) serve() error {
	g := in.gateway
	args := []string{"serve", "--listen", "127.0.0.1:0", "--data-dir", g.dataDir, "--tools", g.toolsFile}
	process, err := harness.Launch(harness.Command(in.lab.gateway, args, "GATEWAY_ADMIN_KEY="+g.adminKey))
	if err != nil {
		return err
	}
	in.process = process
	url, err := process.AwaitURL()
	if err != nil {
		return err
	}
	in.address = strings.TrimPrefix(url, "http://")
	_, err = in.admin("GET", "/readyz", "")
	return err
}

func (in *instance) key(admin bool) string {
	switch {
	case in.gateway == nil:
		return ""
	case admin:
		return in.gateway.adminKey
	}
	return in.gateway.agentKey
}

// admin sends a request with the admin key, and returns the body of a successful answer.
func (in *instance) admin(method, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(in.lab.ctx, method, "http://"+in.address+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+in.gateway.adminKey)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s %s: %s: %.600s", method, path, response.Status, answer)
	}
	return string(answer), err
}

func (in *instance) put(path, body string) error {
	_, err := in.admin("PUT", path, body)
	return err
}
