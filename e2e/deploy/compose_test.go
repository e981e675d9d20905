//go:build full

package deploy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestCompose(t *testing.T) {
	t.Parallel()
	file := shipped(t, "compose/compose.yaml")
	refuses(t, "run ./init.sh first", "docker-compose", "--file", file, "--env-file", os.DevNull, "config")

	script := harness.WriteFile(t, "init.sh", read(t, shipped(t, "compose/init.sh")))
	env := filepath.Join(filepath.Dir(script), ".env")
	run(t, "sh", script)
	first := read(t, env)
	run(t, "sh", script)
	equal(t, "the keys after a second run", read(t, env), first)

	config := run(t, "docker-compose", "--file", file, "--env-file", env, "config", "--format", "json")
	onlyKnownVariables(t, config)
	services := gjson.Get(config, "services")
	for name, service := range services.Map() {
		for _, source := range service.Get(`volumes.#(type=="bind")#.source`).Array() {
			_, err := os.Stat(source.String())
			must(t, err)
		}
		for _, port := range service.Get("ports").Array() {
			equal(t, "where "+name+" is published", port.Get("host_ip").String(), "127.0.0.1")
		}
	}
	shared := services.Get("gateway-1.environment")
	equal(t, "the second replica's settings", services.Get("gateway-2.environment").Raw, shared.Raw)
	password := services.Get("postgres.environment.POSTGRES_PASSWORD").String()
	equal(t, "the URL has the password", strings.Contains(shared.Get("GATEWAY_DATABASE_URL").String(), ":"+password+"@"), true)

	g := harness.Start(t, harness.Env(strings.Fields(first)...))
	g.Invoke("calc", `{"expression":"6*7"}`).Want(tool.Success, "42")
}
