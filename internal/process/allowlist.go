package process

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/spec"
)

// Allowlist holds the programs that specs from the REST API may run. The zero value allows none.
type Allowlist struct {
	// names are where an allowed program may be found, and targets are where its links may lead.
	// Both count, since one binary such as busybox acts as whatever it is called.
	names, targets []string
}

// NewAllowlist allows the given files, and all under the given directories.
func NewAllowlist(paths []string) (Allowlist, error) {
	var allow Allowlist
	for _, path := range paths {
		name, target, err := locate(path)
		if err != nil {
			return Allowlist{}, fmt.Errorf("allow command %q: %w", path, err)
		}
		if info, err := os.Stat(target); err == nil && info.IsDir() {
			name = target
		}
		allow.names, allow.targets = append(allow.names, name), append(allow.targets, target)
	}
	return allow, nil
}

// locate resolves the links in path: all but a final one for name, and all for target.
func locate(path string) (name, target string, err error) {
	if path == "" {
		return "", "", os.ErrNotExist
	}
	dir, base := filepath.Split(path)
	if dir, err = realPath(dir); err != nil {
		return "", "", err
	}
	name = filepath.Join(dir, base)
	target, err = realPath(name)
	return name, target, err
}

// Check returns an error that wraps [spec.ErrCommandNotAllowed] unless program is
// allowed, and its environment cannot make it run something else.
func (a Allowlist) Check(program Program) error {
	dir, err := absolute(program.Dir)
	if err != nil {
		return err
	}
	refusal := spec.Errorf(program.NameField, "%q: %w", program.Name, spec.ErrCommandNotAllowed)
	path, err := find(program.Name, dir)
	if err != nil {
		// Whether a file exists is told only where it would have been allowed.
		if parent, _ := filepath.Split(under(dir, program.Name)); strings.Contains(program.Name, "/") {
			if parent, _ = realPath(parent); covers(a.names, parent) {
				return &spec.FieldError{Field: program.NameField, Err: err}
			}
		}
		return refusal
	}
	name, target, err := locate(path)
	if err != nil || !covers(a.names, name) || !covers(a.targets, target) {
		return refusal
	}
	for _, variable := range slices.Sorted(maps.Keys(program.Env)) {
		if loadsCode.MatchString(variable) && !harmless.MatchString(variable) {
			return spec.Errorf("env."+variable, "only a tools file may set it, since it can load another program: %w",
				spec.ErrCommandNotAllowed)
		}
	}
	return nil
}

func covers(roots []string, path string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return within(path, root) })
}

var (
	// loadsCode matches the variables through which loaders, shells, interpreters
	// and common programs find code, or configuration that names code.
	loadsCode = regexp.MustCompile(`(?i)^(` +
		`[A-Z0-9]*PATH|HOME|ENV|IFS|PS4|SHELL|SHELLOPTS|ZDOTDIR|PROMPT_COMMAND|BROWSER|VISUAL|CC|CXX|ZIPOPT|PHPRC|PSQLRC|WGETRC|` +
		`KUBECONFIG|AWS_CONFIG_FILE|AWS_SHARED_CREDENTIALS_FILE|DOCKER_CONFIG|RIPGREP_CONFIG_PATH|MAKEFILES|GO(FLAGS|ROOT|ENV|PROXY|TOOLCHAIN)|` +
		`(LD|DYLD|GCONV|GLIBC|XDG|NODE|NPM_CONFIG|YARN|BUN|DENO|PIP|UV|GEM|BUNDLE|LUA|R|PHP_INI|_?JAVA|JDK|DOTNET|CORECLR|` +
		`GIT|OPENSSL|CARGO|CGO|RSYNC|GTK|GIO|QT)_.*|(BASH|PYTHON|PERL|RUBY|RUSTC|LESS|VIM).*|` +
		`.*(PAGER|EDITOR|ASKPASS|MAKEFLAGS|_OPTIONS|_OPTS|_HOME|_PRELOAD|LIBRARY_PATH|_PLUGIN_PATH)` +
		`)$`)
	harmless = regexp.MustCompile(`^(NODE_ENV|PYTHON(UNBUFFERED|IOENCODING|UTF8|DONTWRITEBYTECODE)|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE))$`)
)
