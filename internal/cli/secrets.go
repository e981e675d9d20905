package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"

	"github.com/tool-gateway/gateway/internal/client"
)

type secretsCommand struct {
	Remote    `embed:""`
	List      secretsList   `cmd:"" default:"1" help:"List the names of secrets."`
	Set       secretsSet    `cmd:"" help:"Store a secret, whose value is read from standard input."`
	Delete    secretsDelete `cmd:"" help:"Remove a secret."`
	RotateKey secretsRotate `cmd:"" help:"Encrypt every secret again under the newest key."`
}

// SecretName says which secret a command is about.
type SecretName struct {
	Name string `arg:"" help:"The secret, as in {{secret.NAME}}."`
	User filled `help:"The end user whose own value it is."`
}

type secretsList struct{}

func (secretsList) Run(s *session) error {
	list, err := read[client.SecretList](s.api.ListSecrets(s.ctx))
	if err != nil {
		return err
	}
	return s.show(list.raw, func() error {
		return table(s.program, "secrets", "NAME USER", list.value.Secrets, func(secret client.Secret) []string {
			return []string{secret.Name, secret.User}
		})
	})
}

type secretsSet struct {
	SecretName `embed:""`
}

func (c *secretsSet) Run(s *session) error {
	value, err := s.readSecret(c.Name)
	if err != nil {
		return err
	}
	if value == "" {
		return errors.New("the value is empty, so nothing was stored")
	}
	if err := finish(s.api.PutSecret(s.ctx, c.Name, &client.PutSecretParams{User: string(c.User)}, client.SecretValue{Value: value})); err != nil {
		return err
	}
	return s.confirm(nil, "Stored the secret %s.", c.Name)
}

// longestTypedLine is about where the line editor stops taking input.
const longestTypedLine = 4095

func (s *session) readSecret(name string) (string, error) {
	fd, typed := terminal(s.stdin)
	if !typed {
		text, err := s.readText("-")
		return strings.Trim(text, "\r\n"), err
	}
	// In raw mode Ctrl-C is read as input, so echo is always restored.
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // nothing more can be done for a terminal that has gone
	value, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{s.stdin, s.stderr}, "").ReadPassword("Value of " + oneLine(name) + ": ")
	if errors.Is(err, io.EOF) {
		fmt.Fprint(s.stderr, "\r\n")
		return "", exitf(exitInterrupted, "nothing was stored")
	}
	if len(value) >= longestTypedLine {
		return "", errors.New("the value is too long to type; pipe it in")
	}
	return value, err
}

type secretsDelete struct {
	SecretName `embed:""`
}

func (c *secretsDelete) Run(s *session) error {
	if err := finish(s.api.DeleteSecret(s.ctx, c.Name, &client.DeleteSecretParams{User: string(c.User)})); err != nil {
		return err
	}
	return s.confirm(nil, "Removed the secret %s.", c.Name)
}

type secretsRotate struct{}

func (secretsRotate) Run(s *session) error {
	stop := s.progress("Encrypting the secrets")
	rotation, err := read[client.Rotation](s.api.RotateSecretKey(s.ctx))
	if stop(); err != nil {
		return err
	}
	return s.confirm(rotation.raw, "Encrypted %s again.", plural(rotation.value.Reencrypted, "secret"))
}
