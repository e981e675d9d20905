package command

import (
	"path/filepath"
	"regexp"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

// interpreter is a program that runs one of its arguments as code.
type interpreter struct {
	name *regexp.Regexp
	// code matches the start of a flag that brings code, attached or as the next operand.
	code *regexp.Regexp
	// valued matches the other flags that take the next argument.
	valued *regexp.Regexp
	// operands is how many operands may come before the last flag.
	operands int
	// joins says that all the arguments after the flag are code.
	joins bool
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }
func start(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)`) }

var (
	shells       = whole(`(r?ba|da|a|z|k|mk|c|tc|fi|ya)?sh[\d.]*`)
	shellValued  = whole(`[-+][A-Za-z]*[oO]|--rcfile|--init-file`)
	interpreters = []interpreter{
		{name: shells, code: start(`-[A-Za-z]*c[A-Za-z]*|--command`), valued: shellValued},
		{name: whole(`(python|pypy)[\d.]*`), code: start(`-[bBdEiIOPqsSuvx]*c`), valued: whole(`-[WX]`)},
		{name: whole(`node|nodejs|bun|tsx`), code: start(`-pe|-[ep]|--eval|--print`), valued: whole(`-r|--require|--import|--input-type`)},
		{name: whole(`deno`), code: whole(`eval`), valued: whole(`--ext`)},
		{name: whole(`(perl|ruby|lua|luajit)[\d.]*|Rscript|osascript|julia`), code: start(`-[0-9acilnpstTwW]*[eE]`), valued: whole(`-[Ir]`)},
		{name: whole(`php[\d.]*`), code: start(`-[rBRE]`), valued: whole(`-[cd]`)},
		{name: whole(`pwsh|powershell`), code: start(`(?i)-command|-c$`), valued: whole(`(?i)-executionpolicy`), joins: true},
		{name: whole(`su|runuser|flock|script|npx`), code: start(`-[A-Za-z]*c|--command`), valued: whole(`-[gsuw]`), operands: 1},
		{name: whole(`env`), code: start(`-[iv]*S|--split-string`), valued: whole(`-[uC]`)},
	}

	wrappers   = whole(`env|sudo|doas|nice|nohup|setsid|stdbuf|time|timeout|xargs|busybox`)
	assignment = start(`\w+=`)
	wrapValue  = whole(`-[CIPgknsu]`)
	awks       = whole(`[gmn]?awk`)
	awkValued  = whole(`-[Fv]`)
	sshValued  = whole(`-[A-Za-z]*[BDEFIJLOPQRSWbceilmopw]`)
)

// word is an argument as far as registration knows it.
type word struct {
	field string
	// text stops at the first placeholder, and fixed says that there is none.
	text  string
	fixed bool
	// list names the nested list that holds the word, and may drop it.
	list string
}

func (w word) isFlag() bool { return len(w.text) > 0 && (w.text[0] == '-' || w.text[0] == '+') }

func (w word) names(programs *regexp.Regexp) bool {
	return w.fixed && programs.MatchString(filepath.Base(w.text))
}

func flatten(words []word, entries []entry, list string) []word {
	for _, e := range entries {
		if e.list != nil {
			words = flatten(words, e.list, e.field)
			continue
		}
		text, fixed := leadingText(e.text)
		words = append(words, word{field: e.field, text: text, fixed: fixed, list: list})
	}
	return words
}

// refusePlaceholdersInCode catches the well-known ways in which a value would be run rather than read.
func refusePlaceholdersInCode(entries []entry, stdin template.Template) error {
	words := flatten(nil, entries, "")
	// An interpreter counts in any place: after docker exec, find -exec, and so on.
	for i, w := range words {
		for _, candidate := range interpreters {
			if !w.names(candidate.name) {
				continue
			}
			if err := refuseCode(w, candidate.script(words[i+1:])); err != nil {
				return err
			}
		}
	}
	words = unwrap(words)
	if len(words) == 0 {
		return nil
	}
	program, rest := words[0], words[1:]
	switch {
	case !program.fixed:
		return spec.Errorf(program.field, "this is the program that is run, so it cannot hold a placeholder")
	case program.names(awks):
		// After -f, the first operand is that flag's file.
		rest = operands(rest, awkValued)
		return refuseCode(program, rest[:min(1, len(rest))])
	case filepath.Base(program.text) == "ssh":
		// The remote shell reads everything after the host.
		rest = operands(rest, sshValued)
		return refuseCode(program, rest[min(1, len(rest)):])
	case program.names(shells) && len(operands(rest, shellValued)) == 0:
		_, fixed := leadingText(stdin)
		return refuseCode(program, []word{{field: "stdin", fixed: fixed}})
	}
	return nil
}

func refuseCode(program word, code []word) error {
	for _, w := range code {
		if !w.fixed {
			return spec.Errorf(w.field, "%s runs this as code, so it cannot hold a placeholder; "+
				"have the script read the value from an argument, env or stdin", filepath.Base(program.text))
		}
	}
	return nil
}

// script returns those of an interpreter's arguments that can be code.
func (in interpreter) script(args []word) (code []word) {
	var flag *word // one that still awaits its code
	for i, operands := 0, 0; i < len(args) && operands <= in.operands; i++ {
		switch w := args[i]; {
		case in.code.MatchString(w.text):
			if in.joins {
				return args[i:]
			}
			code, flag = append(code, w), &args[i]
		case w.fixed && in.valued.MatchString(w.text):
			i++
		case flag != nil:
			code = append(code, w)
			// If a list drops this word and keeps the flag, the next one moves up.
			if !w.isFlag() && (w.list == "" || w.list == flag.list) {
				flag = nil
			}
		case !w.isFlag():
			operands++
		}
	}
	return code
}

// operands skips the leading flags and their values.
func operands(args []word, valued *regexp.Regexp) []word {
	for len(args) > 0 && args[0].isFlag() {
		if args[0].fixed && valued.MatchString(args[0].text) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// unwrap skips programs such as env and timeout, to the one that they run.
func unwrap(words []word) []word {
	for len(words) > 0 && words[0].names(wrappers) {
		wrapper := filepath.Base(words[0].text)
		words = operands(words[1:], wrapValue)
		if wrapper == "timeout" && len(words) > 0 {
			words = words[1:]
		}
		for len(words) > 0 && assignment.MatchString(words[0].text) {
			words = words[1:]
		}
	}
	return words
}
