//go:build full

package deploy_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/internal/yamljson"
	"github.com/tool-gateway/gateway/tool"
)

// render lints the chart and returns its objects by kind.
func render(t *testing.T, values ...string) map[string]gjson.Result {
	t.Helper()
	args := append([]string{shipped(t, "helm/tool-gateway"), "--set", "image=gateway:test"}, values...)
	run(t, "helm", slices.Concat([]string{"lint", "--strict"}, args)...)
	objects := map[string]gjson.Result{}
	for document := range strings.SplitSeq(run(t, "helm", slices.Concat([]string{"template", "live"}, args)...), "\n---\n") {
		data, err := yamljson.Lenient([]byte(document), len(document))
		must(t, err)
		objects[gjson.GetBytes(data, "kind").String()] = gjson.ParseBytes(data)
	}
	return objects
}

func TestChartHasNoDefaultKey(t *testing.T) {
	t.Parallel()
	values := "image=gateway:test"
	for _, name := range []string{"secrets.databaseUrl", "secrets.adminKey", "secrets.secretKey"} {
		refuses(t, name, "helm", "template", shipped(t, "helm/tool-gateway"), "--set", values)
		values += "," + name + "=given"
	}
}

func TestGatewayRunsOnTheChartsSettings(t *testing.T) {
	t.Parallel()
	const tools = "tools:\n  - name: greet\n    description: Greets.\n    parameters: {who: {type: string}}\n    command: [echo, \"hello {{who}}\"]\n"
	objects := render(t, "--set-file", "tools="+harness.WriteFile(t, "tools.yaml", tools), "--set", "drain.seconds=120",
		"--set-literal", "secrets.databaseUrl="+harness.Postgres(t).NewDatabase(t),
		"--set-literal", "secrets.adminKey="+secret.NewKey(), "--set-literal", "secrets.secretKey="+secret.NewKey())
	deployment := objects["Deployment"].Get("spec")
	pod := deployment.Get("template.spec")
	equal(t, "the grace period", pod.Get("terminationGracePeriodSeconds").Int(), 150)
	equal(t, "replicas are fixed despite the autoscaler", deployment.Get("replicas").Exists(), false)
	equal(t, "what is scaled", objects["HorizontalPodAutoscaler"].Get("spec.scaleTargetRef.name").String(), objects["Deployment"].Get("metadata.name").String())
	labels := deployment.Get("template.metadata.labels").Raw
	equal(t, "the service's selector", objects["Service"].Get("spec.selector").Raw, labels)
	equal(t, "the budget's selector", objects["PodDisruptionBudget"].Get("spec.selector.matchLabels").Raw, labels)

	var env []string
	for _, variable := range pod.Get("containers.0.env").Array() {
		value := variable.Get("value").String()
		if ref := variable.Get("valueFrom.secretKeyRef"); ref.Exists() {
			equal(t, "the secret", ref.Get("name").String(), objects["Secret"].Get("metadata.name").String())
			decoded, err := base64.StdEncoding.DecodeString(objects["Secret"].Get("data." + ref.Get("key").String()).String())
			must(t, err)
			value = string(decoded)
		}
		env = append(env, variable.Get("name").String()+"="+value)
	}
	mounted := harness.WriteFile(t, "tools.yaml", objects["ConfigMap"].Get(`data.tools\.yaml`).String())
	// Without the harness's own database, the chart's is used.
	g := harness.Start(t, harness.PrivatePostgres(), harness.Env(env...), harness.Env("GATEWAY_TOOLS="+mounted))
	g.Invoke("greet", `{"who":"chart"}`).Want(tool.Success, "hello chart")
	for _, probe := range []string{"startupProbe", "readinessProbe", "livenessProbe"} {
		g.As("").Get(pod.Get("containers.0." + probe + ".httpGet.path").String()).Want(200)
	}
	g.Kill() // a stop would sit out the drain delay
}

func TestChartOptions(t *testing.T) {
	t.Parallel()
	objects := render(t, "--set", "existingSecret=mine,tlsSecret=cert,autoscaling.enabled=false,replicas=3,env[0].name=GATEWAY_RETENTION,env[0].value=30d",
		"--set", "serviceMonitor.enabled=true,serviceMonitor.keySecret=scrape,serviceMonitor.labels.release=monitoring")
	onlyKnownVariables(t, objects["Deployment"].Raw)
	equal(t, "a secret or an autoscaler is made", objects["Secret"].Exists() || objects["HorizontalPodAutoscaler"].Exists(), false)
	equal(t, "the replicas", objects["Deployment"].Get("spec.replicas").Int(), 3)
	container, monitor := objects["Deployment"].Get("spec.template.spec.containers.0"), objects["ServiceMonitor"]
	equal(t, "the secret", container.Get("env.0.valueFrom.secretKeyRef.name").String(), "mine")
	equal(t, "the added variable", container.Get(`env.#(name=="GATEWAY_RETENTION").value`).String(), "30d")
	equal(t, "the probe's scheme", container.Get("readinessProbe.httpGet.scheme").String(), "HTTPS")
	equal(t, "the scrape's scheme", monitor.Get("spec.endpoints.0.scheme").String(), "https")
	equal(t, "the scrape's key", monitor.Get("spec.endpoints.0.authorization.credentials.name").String(), "scrape")
	equal(t, "the monitor's label", monitor.Get("metadata.labels.release").String(), "monitoring")
	equal(t, "the job", objects["Service"].Get("metadata.labels").Map()[monitor.Get("spec.jobLabel").String()].String(), "tool-gateway")
}
