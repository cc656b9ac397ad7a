// Package script runs Ansible command and shell tasks with kubectl, oc and helm redirected to Hawser's local API proxy
// (the endpoint). In a preview it interprets the shell script itself, so that it can check each program's arguments and
// redirect each file before use.
package script

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// Script is a parsed command or shell script that uses only allowed programs and syntax, as far as can be checked
// before its variables are expanded.
type Script struct {
	// Programs are the external programs that the script runs, not counting shell builtins.
	Programs []string
	// UsesCluster is true if the script runs kubectl, oc or helm. Writes is true if one of their verbs can write to a
	// cluster.
	UsesCluster, Writes bool
	WritesFiles         bool

	file         *syntax.File // nil for a command that runs without a shell
	argv         []string
	text         string
	clusterCalls []int // the byte offset in text of each kubectl, oc and helm command
	exitsOnError bool  // the script uses set -e
	shell        string
	isDash       bool
}

// ParseArgs checks the command line of an Ansible command task, which runs without a shell. It returns a
// [*known.NotAllowedError] if the command is not allowed in a preview.
func ParseArgs(argv []string) (*Script, error) {
	s := &Script{argv: argv}
	if len(argv) == 0 {
		return nil, known.NotAllowedf("it is empty")
	}
	if isLikeBuiltin(argv[0]) {
		return s, nil
	}
	return s, s.addCommand(argv)
}

// isLikeBuiltin reports whether the interpreter's builtin can replace an external program of the same name in a command
// task.
func isLikeBuiltin(name string) bool {
	return name == "sleep" || name == "test"
}

// Parse checks the script of an Ansible shell task. It returns a [*known.NotAllowedError] if the script uses a program
// or syntax that is not allowed in a preview.
func Parse(text, shell string) (*Script, error) {
	if !slices.Contains([]string{"sh", "bash", "dash"}, filepath.Base(shell)) {
		return nil, known.NotAllowedf("the shell %s is not known", filepath.Base(shell))
	}
	if strings.Contains(text, "\r") { // The parser drops a carriage return at the end of a line, whereas a real shell keeps it.
		return nil, known.NotAllowedf("a carriage return is not known")
	}
	resolved, _ := filepath.EvalSymlinks(shell) // If the shell does not exist, running it will report that.
	s := &Script{text: text, shell: shell, isDash: filepath.Base(resolved) == "dash"}
	var err error
	if s.isDash {
		_, err = syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), "")
	}
	// The script is parsed as Bash even for dash, because the interpreter needs that syntax tree, for example for
	// export.
	if err == nil {
		s.file, err = syntax.NewParser().Parse(strings.NewReader(text), "")
	}
	if err != nil {
		// The parser's error is not included, because it may quote a secret.
		return nil, known.NotAllowedf("it is not written in the language of %s", shell)
	}
	syntax.Walk(s.file, func(node syntax.Node) bool {
		if err == nil && node != nil {
			err = cmp.Or(refuseIf(s.isDash && needsBash(node), "Bash's syntax in dash"), s.check(node))
		}
		return err == nil
	})
	if err == nil && s.exitsOnError {
		err = s.checkExitOnError()
	}
	return s, err
}

// unsafeVariable matches variables that could make an allowed program start another program, or bypass the API proxy.
// setByShell matches variables that a real shell sets itself, and that would differ in the interpreter.
var (
	unsafeVariable = lazy.Regexp(`(?i)^(LD_.*|DYLD_.*|BASH_.*|ENV|PS4|GCONV_PATH|GIT_.*|.*_PROXY|KUBERNETES_.*|` +
		`GREP_OPTIONS|AWK(LIB)?PATH)$`)
	setByShell = lazy.Regexp(`^(S?RANDOM|SECONDS|EPOCH.*|PPID|BASH.*|E?UID|GID|GROUPS|(OS|HOST|MACH)TYPE|SHLVL|LINENO|PIPESTATUS|` +
		`SHELLOPTS|DIRSTACK|FUNCNAME|PS\d|[$!0_-])$`)
)

// check returns an error unless a syntax node is on the allowlist, so syntax added in a later parser release is
// rejected by default. It also edits the syntax tree, by wrapping the last command of each pipeline in a subshell.
func (s *Script) check(node syntax.Node) error {
	switch node := node.(type) {
	case *syntax.File, *syntax.Comment, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst, *syntax.Block,
		*syntax.Subshell, *syntax.IfClause, *syntax.CaseClause, *syntax.CaseItem, *syntax.TestClause, *syntax.BinaryTest,
		*syntax.UnaryTest, *syntax.ParenTest:
		return nil
	case *syntax.BinaryCmd:
		// A real shell runs the last command of a pipeline in a subshell. The interpreter does not, so a subshell is
		// added.
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			node.Y = &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{node.Y}}}
		}
		return nil
	case *syntax.Stmt:
		return refuseIf(node.Background || node.Coprocess, "a command in the background")
	case *syntax.ForClause:
		return refuseIf(node.Select, "select")
	case *syntax.WordIter:
		return checkVariable(node.Name.Value)
	// Only "while read" loops are allowed. Any other while loop may wait for something that never happens in a preview.
	case *syntax.WhileClause:
		call, isCall := node.Cond[0].Cmd.(*syntax.CallExpr)
		return refuseIf(node.Until || len(node.Cond) > 1 || node.Cond[0].Negated || !isCall || len(call.Args) == 0 ||
			call.Args[0].Lit() != "read" || len(node.Cond[0].Redirs) > 0, "a loop that waits")
	case *syntax.ParamExp:
		return checkExpansion(node)
	case *syntax.Assign:
		if node.Name == nil || node.Index != nil {
			return known.NotAllowedf("an array, or an option of export, is not known")
		}
		return checkVariable(node.Name.Value)
	case *syntax.DeclClause:
		return refuseIf(node.Variant.Value != "export", node.Variant.Value)
	case *syntax.Redirect:
		return s.checkRedirect(node)
	case *syntax.CallExpr:
		return s.checkCall(node)
	}
	return known.NotAllowedf("some of its shell syntax is not known")
}

func refuseIf(condition bool, what string) error {
	if condition {
		return known.NotAllowedf("%s is not known", what)
	}
	return nil
}

func checkVariable(name string) error {
	return refuseIf(unsafeVariable().MatchString(name) || strings.Contains(name, known.ShellExpansionPlaceholder), "setting "+name)
}

func checkExpansion(e *syntax.ParamExp) error {
	if e.Param == nil || e.Excl || e.Exp != nil && e.Exp.Op == syntax.OtherParamOps {
		return known.NotAllowedf("some of its shell syntax is not known")
	}
	if e.Exp != nil && (e.Exp.Op == syntax.AssignUnset || e.Exp.Op == syntax.AssignUnsetOrNull) {
		return checkVariable(e.Param.Value)
	}
	return refuseIf(setByShell().MatchString(e.Param.Value), "the value of $"+e.Param.Value)
}

func (s *Script) checkRedirect(r *syntax.Redirect) error {
	target := wordText(r.Word)
	if r.N != nil && !slices.Contains([]string{"0", "1", "2"}, r.N.Value) {
		return known.NotAllowedf("a redirection of descriptor %s is not known", r.N.Value)
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return nil
	case syntax.DplOut:
		return refuseIf(target != "1" && target != "2", "that use of >&")
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
		s.WritesFiles = s.WritesFiles || !isStream(target)
	case syntax.RdrIn:
	default:
		return known.NotAllowedf("the redirection %s is not known", r.Op)
	}
	return refuseIf(isDevice(target) && !isStream(target), "a redirection to a device")
}

func (s *Script) checkCall(call *syntax.CallExpr) error {
	if len(call.Args) == 0 {
		return nil
	}
	argv := make([]string, len(call.Args))
	for i, word := range call.Args {
		argv[i] = wordText(word)
	}
	if isBuiltin, err := checkBuiltin(argv); isBuiltin {
		s.exitsOnError = s.exitsOnError || argv[0] == "set" && slices.ContainsFunc(argv[1:], exitOnError().MatchString)
		return err
	}
	if (&known.Command{Program: known.CanonicalProgramName(argv[0])}).UsesCluster() {
		s.clusterCalls = append(s.clusterCalls, int(call.Args[0].Pos().Offset()))
	}
	return s.addCommand(argv)
}

func (s *Script) addCommand(argv []string) error {
	c, err := known.Parse(argv)
	if err != nil {
		return err
	}
	s.UsesCluster = s.UsesCluster || c.UsesCluster()
	s.Writes = s.Writes || c.Writes
	s.WritesFiles = s.WritesFiles || c.WritesFiles()
	if !slices.Contains(s.Programs, argv[0]) {
		s.Programs = append(s.Programs, argv[0])
	}
	return nil
}

var (
	shellOption = lazy.Regexp(`^([-+][euxf]*o?|errexit|nounset|xtrace|pipefail|noglob)$`)
	exitOnError = lazy.Regexp(`^(-\w*e|errexit)`)
	escape      = lazy.Regexp(`\\(.)`)
)

// checkBuiltin reports whether a command is an allowed shell builtin, and returns an error if its arguments are not
// allowed. It is called before the script runs, and again with each command's expanded arguments.
func checkBuiltin(argv []string) (isBuiltin bool, err error) {
	switch argv[0] {
	case "true", "false", ":", "test", "[", "echo", "cd", "pwd", "exit", "break", "continue", "sleep":
	case "printf":
		err = refuseIf(len(argv) > 1 && strings.HasPrefix(argv[1], "-v"), "printf -v")
	case "set":
		isOther := func(word string) bool { return !shellOption().MatchString(word) }
		err = refuseIf(len(argv) == 1 || slices.ContainsFunc(argv[1:], isOther), "that use of set")
	case "unset", "read":
		for _, word := range argv[1:] {
			if name, _, _ := strings.Cut(word, "="); err == nil && word != "-r" {
				if err = refuseIf(strings.HasPrefix(word, "-"), "that use of "+argv[0]); err == nil {
					err = checkVariable(name)
				}
			}
		}
	default:
		return false, nil
	}
	return true, err
}

// wordText returns the text of a shell word without its quotes, and with [known.ShellExpansionPlaceholder] in place of each
// variable or substitution.
func wordText(word *syntax.Word) string { return wordPartsText(word.Parts, false) }

func wordPartsText(parts []syntax.WordPart, isQuoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if isQuoted {
				text.WriteString(strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`).Replace(part.Value))
			} else {
				text.WriteString(escape().ReplaceAllString(part.Value, "$1"))
			}
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(wordPartsText(part.Parts, true))
		default:
			text.WriteString(known.ShellExpansionPlaceholder)
		}
	}
	return text.String()
}
