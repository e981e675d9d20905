package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/spec"
)

// Program is what a spec says about starting a child.
type Program struct {
	Name string
	Dir  string
	// Env is the spec's own. Only its names matter here.
	Env     map[string]string
	Sandbox *spec.Sandbox
	// NameField and DirField are where the spec keeps Name and Dir, for errors.
	NameField, DirField string
}

// Prepare checks a program and returns its command, with the inherited environment.
// The caller appends the arguments, and the variables that program.Env names.
func (l *Launcher) Prepare(program Program) (Command, error) {
	dir, err := absolute(program.Dir)
	if err != nil {
		return Command{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Command{}, spec.Errorf(program.DirField, "%q is not a directory", program.Dir)
	}
	path, err := find(program.Name, dir)
	if err != nil {
		return Command{}, &spec.FieldError{Field: program.NameField, Err: err}
	}
	cmd := Command{Path: path, Dir: dir, Args: []string{program.Name}, Env: inherited(program.Env)}
	if program.Sandbox != nil {
		cmd.Sandbox = &spec.Sandbox{Network: program.Sandbox.Network}
		if cmd.Sandbox.Read, err = sandboxPaths("sandbox.read", program.Sandbox.Read, dir); err != nil {
			return Command{}, err
		}
		if cmd.Sandbox.Write, err = sandboxPaths("sandbox.write", program.Sandbox.Write, dir); err != nil {
			return Command{}, err
		}
		if err := checkSandbox(); err != nil {
			return Command{}, &spec.FieldError{Field: "sandbox", Err: err}
		}
	}
	if err := l.checkVisible(path); err != nil {
		return Command{}, &spec.FieldError{Field: program.NameField, Err: err}
	}
	return cmd, nil
}

// checkVisible reports why a child could not be confined, or could not see its program.
func (l *Launcher) checkVisible(program string) error {
	link, err := l.link()
	if err != nil {
		return err
	}
	target, err := realPath(program)
	if err != nil {
		return err
	}
	for _, hidden := range link.setup.Hidden {
		if within(target, hidden) {
			return fmt.Errorf("%s is in %s, which is hidden from commands", program, hidden)
		}
	}
	return nil
}

// sandboxPaths pins each path to its target, so that a child cannot widen its next run by planting a link.
func sandboxPaths(field string, paths []string, dir string) ([]string, error) {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		var err error
		if resolved[i], err = realPath(under(dir, path)); err != nil || path == "" {
			return nil, spec.Errorf(fmt.Sprintf("%s.%d", field, i), "%q does not exist", path)
		}
	}
	return resolved, nil
}

// inherited is the part of the gateway's environment that a child gets, less what own replaces.
func inherited(own map[string]string) []string {
	var env []string
	for _, name := range [...]string{"PATH", "HOME", "TMPDIR", "LANG", "TZ"} {
		value, set := os.LookupEnv(name)
		if _, replaced := own[name]; replaced || !set {
			continue
		}
		if name == "PATH" {
			// A relative entry would let a spec's dir decide what a script runs.
			entries := slices.DeleteFunc(filepath.SplitList(value), func(entry string) bool { return !filepath.IsAbs(entry) })
			value = strings.Join(entries, string(filepath.ListSeparator))
		}
		env = append(env, name+"="+value)
	}
	return slices.Clip(env)
}

// find looks for a bare name on the gateway's own PATH, and for any other relative to dir.
func find(name, dir string) (string, error) {
	if name == "" {
		return "", errors.New("the program is missing")
	}
	path := name
	if strings.Contains(name, "/") {
		path = under(dir, name)
	}
	path, err := exec.LookPath(path)
	if err != nil {
		return "", fmt.Errorf("cannot run %q: %w", name, errors.Unwrap(err))
	}
	return path, nil
}

// under does not clean its result as filepath.Join would: "link/.." is not "." to the kernel.
func under(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return path
	case path == "":
		return dir
	}
	return dir + "/" + strings.TrimPrefix(path, "./")
}

func absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	cwd, err := os.Getwd()
	return under(cwd, path), err
}

func realPath(path string) (string, error) {
	path, err := absolute(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// within reports whether path is root or lies under it. Both are clean.
func within(path, root string) bool {
	return path == root || strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/")
}
