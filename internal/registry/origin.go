package registry

import "strings"

// Origin says who manages a resource.
type Origin string

// The origins whose resources the API may change.
const (
	OriginAPI     Origin = "api"
	OriginBuiltin Origin = "builtin"
)

// FileOrigin marks what the tools file at an absolute path declares.
func FileOrigin(path string) Origin { return Origin("file:" + path) }

// SourceOrigin marks the tools of a source.
func SourceOrigin(name string) Origin { return Origin("source:" + name) }

// File returns the path behind a [FileOrigin].
func (o Origin) File() (path string, ok bool) { return strings.CutPrefix(string(o), "file:") }

// Source returns the name behind a [SourceOrigin].
func (o Origin) Source() (name string, ok bool) { return strings.CutPrefix(string(o), "source:") }

// mayChange reports whether o may replace or delete what owner manages.
func (o Origin) mayChange(owner Origin) bool {
	_, isFile := o.File()
	return isFile || o == owner || o == OriginAPI && owner == OriginBuiltin
}
