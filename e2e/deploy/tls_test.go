package deploy_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// issuer keeps a self-signed certificate in a directory, and is a client that trusts each one it has made.
type issuer struct {
	t         *testing.T
	cert, key string
	roots     *x509.CertPool
}

func newIssuer(t *testing.T) *issuer {
	dir := t.TempDir()
	i := &issuer{t: t, cert: filepath.Join(dir, "tls.crt"), key: filepath.Join(dir, "tls.key"), roots: x509.NewCertPool()}
	i.issue("first")
	return i
}

func (i *issuer) flags() harness.Option {
	return harness.Flags("--tls-cert", i.cert, "--tls-key", i.key)
}

func (i *issuer) issue(name string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(i.t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(i.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(i.t, err)
	i.replace(i.cert, "CERTIFICATE", cert)
	i.replace(i.key, "PRIVATE KEY", key)
	i.roots.AppendCertsFromPEM([]byte(read(i.t, i.cert)))
}

func (i *issuer) replace(path, kind string, der []byte) {
	must(i.t, os.WriteFile(path+".new", pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	must(i.t, os.Rename(path+".new", path))
}

// invoke calls a tool over a new connection. It returns the answer and the name on the certificate.
func (i *issuer) invoke(g *harness.Gateway, name, input string) (answer, served string) {
	i.t.Helper()
	request, err := http.NewRequest(http.MethodPost, g.URL+"/v1/invoke", strings.NewReader(g.Use(harness.NewID(), name, input)))
	must(i.t, err)
	request.Header.Set("Authorization", "Bearer "+g.Key)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: i.roots}, DisableKeepAlives: true}).RoundTrip(request)
	must(i.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(i.t, err)
	return string(body), response.TLS.PeerCertificates[0].Subject.CommonName
}

func TestTLSServesARenewedCertificate(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	g := harness.Start(t, i.flags())
	served := func() string {
		answer, name := i.invoke(g, "calc", `{"expression":"6*7"}`)
		equal(t, "the answer is right: "+answer, strings.Contains(answer, `"text":"42"`), true)
		return name
	}
	equal(t, "the certificate", served(), "first")

	i.replace(i.key, "PRIVATE KEY", []byte("half-written"))
	harness.Eventually(t, "a warning", func() bool {
		equal(t, "the certificate while the files are broken", served(), "first")
		return strings.Contains(g.Logs(), "could not reload the certificate")
	})
	i.issue("second")
	harness.Eventually(t, "the renewed certificate", func() bool { return served() == "second" })

	address := strings.TrimPrefix(g.URL, "https://")
	_, err := tls.Dial("tcp", address, &tls.Config{RootCAs: i.roots, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11})
	if err == nil || !strings.Contains(err.Error(), "protocol version") {
		t.Errorf("TLS 1.1 got %v", err)
	}
}

func TestBadTLSSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	one, other := newIssuer(t), newIssuer(t)
	for mention, flags := range map[string][]string{
		"--tls-key":      {"--tls-cert", one.cert},
		"no such file":   {"--tls-cert", one.cert, "--tls-key", one.key + ".gone"},
		"does not match": {"--tls-cert", one.cert, "--tls-key", other.key},
	} {
		if said := harness.StartFails(t, harness.Flags(flags...)); !strings.Contains(said, mention) {
			t.Errorf("want a refusal that mentions %q, got %q", mention, said)
		}
	}
}

func TestCommandsCannotReadARenewedKey(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		return // nothing is hidden elsewhere
	}
	i := newIssuer(t)
	g := harness.Start(t, i.flags(), harness.Tools(`tools: [{name: show, description: Shows a file., parameters: {path: {type: string}}, command: [cat, "{{path}}"]}]`))
	show := func(path string) string {
		answer, _ := i.invoke(g, "show", `{"path":"`+path+`"}`)
		return answer
	}
	equal(t, "an ordinary file is shown", strings.Contains(show(g.ToolsPath()), "Shows a file."), true)
	equal(t, "the key is shown", strings.Contains(show(i.key), "PRIVATE KEY"), false)
	i.issue("second")
	equal(t, "the renewed key is shown", strings.Contains(show(i.key), "PRIVATE KEY"), false)

	notes := filepath.Join(filepath.Dir(i.key), "notes.txt")
	must(t, os.WriteFile(notes, []byte("for commands"), 0o600))
	g.Restart()
	g.AwaitLog("commands could read the TLS key once it is renewed")
	equal(t, "a file beside the key is shown", strings.Contains(show(notes), "for commands"), true)
	equal(t, "the key beside it is shown", strings.Contains(show(i.key), "PRIVATE KEY"), false)
}
