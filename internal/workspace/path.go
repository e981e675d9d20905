package workspace

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/internal/store"
)

// maxNameBytes keeps paths and conversations within what Postgres can index.
const maxNameBytes = 1024

func checkKey(key store.WorkspaceKey) error {
	if err := checkName("a conversation's name", key.Conversation); err != nil {
		return err
	}
	return checkName("a caller's name", key.Caller)
}

func checkName(what, name string) error {
	switch {
	case len(name) > maxNameBytes:
		return fmt.Errorf("%w: %s may have %d bytes, not %d", ErrBadPath, what, maxNameBytes, len(name))
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%w: %s must be UTF-8 without control characters, unlike %q", ErrBadPath, what, name)
	}
	return nil
}

// cleanPath returns the one form in which a path is stored. The root is "".
func cleanPath(given string) (string, error) {
	if err := checkName("a path", given); err != nil {
		return "", err
	}
	switch clean := path.Clean(strings.TrimLeft(given, "/")); {
	case clean == ".":
		return "", nil
	case clean == ".." || strings.HasPrefix(clean, "../"):
		return "", fmt.Errorf("%w: %q leads out of the workspace", ErrBadPath, given)
	default:
		return clean, nil
	}
}

func filePath(given string) (string, error) {
	clean, err := cleanPath(given)
	if err == nil && (clean == "" || strings.HasSuffix(given, "/")) {
		return "", fmt.Errorf("%w: %q names a directory, not a file", ErrBadPath, given)
	}
	return clean, err
}

// relativeTo returns a file's path as seen from dir, if the file is in it. A file is in itself, under its own name.
func relativeTo(dir, file string) (string, bool) {
	switch dir {
	case "":
		return file, true
	case file:
		return path.Base(file), true
	}
	return strings.CutPrefix(file, dir+"/")
}
