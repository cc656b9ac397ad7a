// Package script runs the command of a command or shell task, with kubectl, oc and helm pointed at an endpoint. In a
// preview it interprets the shell's part itself, so that it sees each program's arguments and each file before they are used.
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

// Script is a command of which all is known, as far as that can be told before its variables have values.
type Script struct {
	// Programs are the first words of its commands, apart from the shell's own.
	Programs []string
	// UsesCluster and Writes say that it has kubectl, oc or helm, and with a verb that can write to a cluster.
	UsesCluster, Writes bool
	WritesFiles         bool

	file         *syntax.File // nil for a command without a shell
	argv         []string
	text         string
	clusterCalls []int // where in the text each kubectl, oc and helm begins
	exitsOnError bool  // it has set -e
	shell        string
	isDash       bool
}

// ParseArgs takes the command of a task without a shell. Its error is a [*known.Error].
func ParseArgs(argv []string) (*Script, error) {
	s := &Script{argv: argv}
	if len(argv) == 0 {
		return nil, known.Unknownf("it is empty")
	}
	if isLikeBuiltin(argv[0]) {
		return s, nil
	}
	return s, s.addCommand(argv)
}

// isLikeBuiltin is true of the programs for which the interpreter's builtin can stand in a task without a shell.
func isLikeBuiltin(name string) bool {
	return name == "sleep" || name == "test"
}

// Parse takes a script for a shell. Its error is a [*known.Error].
func Parse(text, shell string) (*Script, error) {
	if !slices.Contains([]string{"sh", "bash", "dash"}, filepath.Base(shell)) {
		return nil, known.Unknownf("the shell %s is not known", filepath.Base(shell))
	}
	if strings.Contains(text, "\r") { // The parser drops one at the end of a line, and a shell keeps it.
		return nil, known.Unknownf("a carriage return is not known")
	}
	resolved, _ := filepath.EvalSymlinks(shell) // Running it reports a shell that is missing.
	s := &Script{text: text, shell: shell, isDash: filepath.Base(resolved) == "dash"}
	var err error
	if s.isDash {
		_, err = syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), "")
	}
	if err == nil { // The interpreter needs Bash's reading, also of export.
		s.file, err = syntax.NewParser().Parse(strings.NewReader(text), "")
	}
	if err != nil {
		return nil, known.Unknownf("it is not written in the language of %s", shell) // The parser's own words may quote a secret.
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

// The variables by which a script could make a known program start another, or reach a cluster in a way that is not
// looked at, and those that a shell sets for itself.
var (
	unsafeVariable = lazy.Regexp(`(?i)^(LD_.*|DYLD_.*|BASH_.*|ENV|PS4|GCONV_PATH|GIT_.*|.*_PROXY|KUBERNETES_.*|` +
		`GREP_OPTIONS|AWK(LIB)?PATH)$`)
	setByShell = lazy.Regexp(`^(S?RANDOM|SECONDS|EPOCH.*|PPID|BASH.*|E?UID|GID|GROUPS|(OS|HOST|MACH)TYPE|SHLVL|LINENO|PIPESTATUS|` +
		`SHELLOPTS|DIRSTACK|FUNCNAME|PS\d|[$!0_-])$`)
)

// check lists the syntax that is known. Whatever else the parser has, now or in a later release, is refused.
func (s *Script) check(node syntax.Node) error {
	switch node := node.(type) {
	case *syntax.File, *syntax.Comment, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst, *syntax.Block,
		*syntax.Subshell, *syntax.IfClause, *syntax.CaseClause, *syntax.CaseItem, *syntax.TestClause, *syntax.BinaryTest,
		*syntax.UnaryTest, *syntax.ParenTest:
		return nil
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll { // The interpreter would run it in the script's own shell.
			node.Y = &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{node.Y}}}
		}
		return nil
	case *syntax.Stmt:
		return refuseIf(node.Background || node.Coprocess, "a command in the background")
	case *syntax.ForClause:
		return refuseIf(node.Select, "select")
	case *syntax.WordIter:
		return checkVariable(node.Name.Value)
	case *syntax.WhileClause: // Any other loop may wait for something that never comes in a preview.
		call, isCall := node.Cond[0].Cmd.(*syntax.CallExpr)
		return refuseIf(node.Until || len(node.Cond) > 1 || node.Cond[0].Negated || !isCall || len(call.Args) == 0 ||
			call.Args[0].Lit() != "read" || len(node.Cond[0].Redirs) > 0, "a loop that waits")
	case *syntax.ParamExp:
		return checkExpansion(node)
	case *syntax.Assign:
		if node.Name == nil || node.Index != nil {
			return known.Unknownf("an array, or an option of export, is not known")
		}
		return checkVariable(node.Name.Value)
	case *syntax.DeclClause:
		return refuseIf(node.Variant.Value != "export", node.Variant.Value)
	case *syntax.Redirect:
		return s.checkRedirect(node)
	case *syntax.CallExpr:
		return s.checkCall(node)
	}
	return known.Unknownf("some of its shell syntax is not known")
}

func refuseIf(condition bool, what string) error {
	if condition {
		return known.Unknownf("%s is not known", what)
	}
	return nil
}

func checkVariable(name string) error {
	return refuseIf(unsafeVariable().MatchString(name) || strings.Contains(name, known.Expansion), "setting "+name)
}

func checkExpansion(e *syntax.ParamExp) error {
	if e.Param == nil || e.Excl || e.Exp != nil && e.Exp.Op == syntax.OtherParamOps {
		return known.Unknownf("some of its shell syntax is not known")
	}
	if e.Exp != nil && (e.Exp.Op == syntax.AssignUnset || e.Exp.Op == syntax.AssignUnsetOrNull) {
		return checkVariable(e.Param.Value)
	}
	return refuseIf(setByShell().MatchString(e.Param.Value), "the value of $"+e.Param.Value)
}

func (s *Script) checkRedirect(r *syntax.Redirect) error {
	target := spell(r.Word)
	if r.N != nil && !slices.Contains([]string{"0", "1", "2"}, r.N.Value) {
		return known.Unknownf("a redirection of descriptor %s is not known", r.N.Value)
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
		return known.Unknownf("the redirection %s is not known", r.Op)
	}
	return refuseIf(isDevice(target) && !isStream(target), "a redirection to a device")
}

func (s *Script) checkCall(call *syntax.CallExpr) error {
	if len(call.Args) == 0 {
		return nil
	}
	argv := make([]string, len(call.Args))
	for i, word := range call.Args {
		argv[i] = spell(word)
	}
	if isBuiltin, err := checkBuiltin(argv); isBuiltin {
		s.exitsOnError = s.exitsOnError || argv[0] == "set" && slices.ContainsFunc(argv[1:], exitOnError().MatchString)
		return err
	}
	if (&known.Command{Program: known.ProgramOf(argv[0])}).UsesCluster() {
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

// checkBuiltin is called before the script runs, and again with each command's real words.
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

// spell returns a word without its quotes, and with [known.Expansion] for each part that is not known yet.
func spell(word *syntax.Word) string { return spellParts(word.Parts, false) }

func spellParts(parts []syntax.WordPart, isQuoted bool) string {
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
			text.WriteString(spellParts(part.Parts, true))
		default:
			text.WriteString(known.Expansion)
		}
	}
	return text.String()
}
