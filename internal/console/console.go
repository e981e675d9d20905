// Package console serves the web console: static files that use only the public API.
package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"strings"
	"time"
)

//go:embed static
var files embed.FS

// policy lets the page load its own files and call its own gateway. With no Trusted Types policy
// allowed, the browser refuses every way of turning a string into markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Serve answers a request for a file under /ui/, and redirects / and /ui there.
func Serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	name, inside := strings.CutPrefix(r.URL.Path, "/ui/")
	if !inside {
		// Relative, like every address in the console, so that a proxy may add a prefix.
		header.Set("Location", "ui/")
		w.WriteHeader(http.StatusFound)
		return
	}
	name = cmp.Or(name, "index.html")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	// Browsers ask again each time, so an upgrade never mixes old and new modules.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
