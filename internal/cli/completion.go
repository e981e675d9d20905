package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/tool-gateway/gateway/internal/spec"
)

const predictionTimeout = 2 * time.Second

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `For bash or zsh, add this to ~/.bashrc or ~/.zshrc:

	eval "$(gateway completion bash)"   # or zsh

For fish, add this to ~/.config/fish/config.fish:

	gateway completion fish | source`
}

// Run prints code by which the shell asks the program itself, with the line in COMP_LINE.
func (c *completionCommand) Run(p *program) error {
	const bash = "complete -C gateway gateway"
	return p.println(map[string]string{
		"bash": bash,
		"zsh":  "(( $+functions[compdef] )) || { autoload -U compinit && compinit }\nautoload -U bashcompinit && bashcompinit\n" + bash,
		"fish": `complete -c gateway -f -a '(env COMP_LINE=(commandline -cp) gateway)'`,
	}[c.Shell])
}

// answerShell completes a line and exits, if a shell is asking.
func (p *program) answerShell(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"file":   complete.PredictFiles("*"),
		"format": complete.PredictSet(strings.Split(listFormats, ", ")...),
		"tool":   complete.PredictFunc(p.predictTools),
	}))
}

// predictTools offers nothing when the gateway cannot be asked, since errors would spoil the line.
func (p *program) predictTools(complete.Args) []string {
	var connection Connection
	if kong.ApplyDefaults(&connection, variables()) != nil {
		return nil
	}
	s, err := newSession(p, connection)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, predictionTimeout)
	defer cancel()
	s.ctx = ctx
	tools, _ := s.listed()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tools)), func(name string) bool { return spec.CheckName(name) != nil })
}
