package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func get(target, etag string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, target, nil)
	request.Header.Set("If-None-Match", etag)
	response := httptest.NewRecorder()
	Serve(response, request)
	return response
}

func TestServesFilesUnderThePolicy(t *testing.T) {
	for target, contentType := range map[string]string{
		"/ui/": "text/html", "/ui/main.js": "text/javascript", "/ui/styles/base.css": "text/css", "/ui/logo.svg": "image/svg+xml",
	} {
		response := get(target, "")
		header := response.Header()
		if response.Code != http.StatusOK || !strings.HasPrefix(header.Get("Content-Type"), contentType) || header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s: got %d with %v", target, response.Code, header)
		}
		if again := get(target, header.Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s with its own ETag: got %d", target, again.Code)
		}
	}
}

func TestServesNothingElse(t *testing.T) {
	for _, target := range []string{"/ui/absent.js", "/ui/lib", "/ui/lib/", "/ui/../console.go", "/ui//main.js"} {
		if response := get(target, ""); response.Code != http.StatusNotFound {
			t.Errorf("%s: got %d", target, response.Code)
		}
	}
}

func TestRedirectsKeepAProxysPrefix(t *testing.T) {
	for _, target := range []string{"/", "/ui"} {
		if response := get(target, ""); response.Code != http.StatusFound || response.Header().Get("Location") != "ui/" {
			t.Errorf("%s: got %d to %q", target, response.Code, response.Header().Get("Location"))
		}
	}
}

func TestEveryFileIsUsedAndEveryReferenceIsEmbedded(t *testing.T) {
	reference := regexp.MustCompile(`(?m)(?:^import .* from '|<(?:link|script) .*(?:href|src)=")([^'"]+)`)
	reached := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if reached[name] {
			return
		}
		reached[name] = true
		content, err := files.ReadFile(name)
		if err != nil {
			t.Error(err)
		}
		for _, match := range reference.FindAllSubmatch(content, -1) {
			visit(path.Join(path.Dir(name), string(match[1])))
		}
	}
	visit("static/index.html")
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !reached[name] {
			t.Errorf("nothing loads %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
