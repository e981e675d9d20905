package main

import (
	"fmt"
	"os/exec"
	"strings"
)

const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 8192; }
http {
  access_log off;
  keepalive_requests 100000000;
  default_type application/json;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  %s
  server { listen %s backlog=4096; %s }
}`

func startNginx(in *instance, upstreams, locations string) error {
	if _, err := in.pickPort(); err != nil {
		return err
	}
	config, err := in.writeFile("nginx.conf", fmt.Sprintf(nginxConfig, upstreams, in.address, locations))
	if err != nil {
		return err
	}
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // on Debian, only root's PATH has it
	}
	return in.launch(program, "-p", in.dir, "-c", config, "-e", "stderr")
}

func startUpstream(in *instance) error {
	return startNginx(in, "", `location / { return 200 '{"order":1042,"state":"`+shipped+`"}'; }
		location /refuse { return 422 '{"problem":"sold out"}'; }`)
}

// upstream is a twin of the service behind every webhook tool.
func upstream() server { return server{"upstream", startUpstream} }

func nginxProxy() server {
	return server{"nginx", func(in *instance) error {
		return startNginx(in,
			"upstream shop { server "+in.lab.upstream.address+"; keepalive 256; keepalive_requests 100000000; }",
			`location / { proxy_pass http://shop; proxy_http_version 1.1; proxy_set_header Connection ""; }`)
	}}
}

const (
	toolboxPackage = "@toolbox-sdk/server-linux-x64@1.12.0"
	toolboxSource  = `kind: source
name: shop
type: http
baseUrl: http://%s
allowedIpRanges: [127.0.0.1/32]
`
	toolboxTool = `---
kind: tool
name: %s
description: %s
type: http
source: shop
method: POST
path: /order
headers: {Content-Type: application/json}
requestBody: '{"sku":{{json .sku}},"count":{{.count}}}'
bodyParams:
  - {name: sku, type: string, description: The article.}
  - {name: count, type: integer, description: How many.}
`
)

// toolbox is Google's MCP Toolbox with the tool order, and a catalogue of this size.
func toolbox(size int) server {
	return server{"Toolbox", func(in *instance) error {
		program, err := in.lab.fromNPM(toolboxPackage, "bin/toolbox")
		if err != nil {
			return err
		}
		var tools strings.Builder
		fmt.Fprintf(&tools, toolboxSource, in.lab.upstream.address)
		fmt.Fprintf(&tools, toolboxTool, "order", "Place an order.")
		for i := range size {
			name, description := catalogueEntry(i)
			fmt.Fprintf(&tools, toolboxTool, name, description)
		}
		config, err := in.writeFile("tools.yaml", tools.String())
		if err != nil {
			return err
		}
		port, err := in.pickPort()
		if err != nil {
			return err
		}
		return in.launch(program, "--config", config, "--port", port, "--enable-api", "--disable-version-check", "--log-level", "ERROR")
	}}
}

// hookServer is adnanh/webhook, which Debian packages as webhook.
func hookServer() server {
	return server{"webhook", func(in *instance) error {
		hooks, err := in.writeFile("hooks.json", `[{"id": "say", "execute-command": "/bin/echo",
			"include-command-output-in-response": true, "pass-arguments-to-command": [{"source": "payload", "name": "text"}]}]`)
		if err != nil {
			return err
		}
		port, err := in.pickPort()
		if err != nil {
			return err
		}
		return in.launch("webhook", "-hooks", hooks, "-ip", "127.0.0.1", "-port", port)
	}}
}
