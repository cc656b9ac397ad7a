package script

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// This file rejects the syntax that the preview's interpreter would execute differently from the user's real shell.

// needsBash reports whether a syntax node is a Bash feature that dash also parses, but with a different meaning, such
// as {a,b} or $'...'.
func needsBash(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.TestClause:
		return true
	case *syntax.SglQuoted:
		return node.Dollar
	case *syntax.DblQuoted:
		return node.Dollar
	case *syntax.Assign:
		return node.Append
	case *syntax.WordIter:
		return slices.ContainsFunc(node.Items, hasBraces)
	case *syntax.CallExpr:
		isBuiltin := len(node.Args) > 0 && slices.Contains([]string{"set", "test", "["}, node.Args[0].Lit())
		isOfBash := func(word *syntax.Word) bool { return isBuiltin && (word.Lit() == "pipefail" || word.Lit() == "==") }
		return slices.ContainsFunc(node.Args, hasBraces) || slices.ContainsFunc(node.Args, isOfBash)
	}
	return false
}

func hasBraces(word *syntax.Word) bool {
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	syntax.SplitBraces(split)
	return slices.ContainsFunc(split.Parts, func(part syntax.WordPart) bool {
		_, isBraces := part.(*syntax.BraceExp)
		return isBraces
	})
}

// checkExitOnError rejects the uses of set -e that the interpreter gets wrong. A real shell continues after a compound
// command that ends in a failed "a && b" or "! a", and Bash also continues inside a command substitution. The
// interpreter would exit in both cases.
func (s *Script) checkExitOnError() (err error) {
	syntax.Walk(s.file, func(node syntax.Node) bool {
		var differs bool
		switch node := node.(type) {
		case *syntax.CmdSubst:
			differs = !s.isDash && (len(node.Stmts) > 1 || slices.ContainsFunc(node.Stmts, isCompound))
		case *syntax.Stmt:
			differs = node.Negated && isCompound(node)
		case *syntax.Block:
			differs = endsInTest(node.Stmts)
		case *syntax.IfClause:
			differs = endsInTest(node.Then)
		case *syntax.ForClause:
			differs = endsInTest(node.Do)
		case *syntax.WhileClause:
			differs = endsInTest(node.Do)
		case *syntax.CaseItem:
			differs = endsInTest(node.Stmts)
		}
		if differs {
			err = refuseIf(true, "that use of set -e")
		}
		return err == nil
	})
	return err
}

func isCompound(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return command.Op != syntax.Pipe && (isCompound(command.X) || isCompound(command.Y))
	case *syntax.CallExpr, *syntax.TestClause, *syntax.DeclClause, nil:
		return false
	}
	return true
}

func endsInTest(statements []*syntax.Stmt) bool {
	if len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1]
	list, isList := last.Cmd.(*syntax.BinaryCmd)
	return last.Negated || isList && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt && list.Y.Negated)
}
