package harness

import "syscall"

// An Option changes how a gateway is started.
type Option func(*settings)

type settings struct {
	binary      string
	listen      string
	dataDir     string
	workDir     string
	databaseURL string
	private     bool
	toolsYAML   string
	toolsPath   string
	flags       []string
	env         []string
	user        *syscall.Credential
}

// Flags adds arguments to `gateway serve`.
func Flags(flags ...string) Option {
	return func(s *settings) { s.flags = append(s.flags, flags...) }
}

// Env sets variables, each as NAME=value. NAME= unsets one, such as
// GATEWAY_ADMIN_KEY or GATEWAY_SECRET_KEY, which are otherwise random.
func Env(variables ...string) Option {
	return func(s *settings) { s.env = append(s.env, variables...) }
}

// Tools loads a tools file with this content. [Gateway.WriteTools] changes it later.
func Tools(yaml string) Option { return func(s *settings) { s.toolsYAML = yaml } }

// PrivatePostgres gives no database URL, so the gateway runs its own.
func PrivatePostgres() Option { return func(s *settings) { s.private, s.databaseURL = true, "" } }

// Database uses this database instead of a fresh one.
func Database(url string) Option {
	return func(s *settings) { s.private, s.databaseURL = false, url }
}

// DataDir uses this data directory instead of a fresh one.
func DataDir(dir string) Option { return func(s *settings) { s.dataDir = dir } }

// WorkDir starts the gateway in dir instead of the test's directory.
func WorkDir(dir string) Option { return func(s *settings) { s.workDir = dir } }

// Program runs another build of the gateway, such as one from [Build].
func Program(binary string) Option { return func(s *settings) { s.binary = binary } }

// User runs the gateway as another user, who needs access to its [Program] and [DataDir]. Only root can use it.
func User(id uint32) Option {
	return func(s *settings) { s.user = &syscall.Credential{Uid: id, Gid: id} }
}

func (s *settings) args() []string {
	args := []string{"serve", "--listen", s.listen, "--data-dir", s.dataDir}
	if s.databaseURL != "" {
		args = append(args, "--database-url", s.databaseURL)
	}
	if s.toolsPath != "" {
		args = append(args, "--tools", s.toolsPath)
	}
	return append(args, s.flags...)
}
