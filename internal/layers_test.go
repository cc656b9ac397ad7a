// Package internal holds the tests of how the packages below it fit together.
package internal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

// layers are the folders from the bottom up. A package may import its own and those before it.
var layers = []string{"process", "model", "input", "cluster", "store", "engine", "helm", "command", "view", "run", "ansible", "cli", "dev"}

const prefix = "github.com/hawser-k8s/hawser/internal/"

// eachSource calls visit for each Go file below this folder, except for tests.
func eachSource(t *testing.T, visit func(path string, file *ast.File)) {
	Must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution|parser.ParseComments)
		if err == nil {
			visit(filepath.ToSlash(path), file)
		}
		return err
	}))
}

func layerOf(path string) string {
	layer, _, _ := strings.Cut(path, "/")
	return layer
}

func importsOf(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	return paths
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, func(path string, file *ast.File) {
		rank := slices.Index(layers, layerOf(path))
		if rank < 0 {
			t.Errorf("%s is in no layer", path)
		}
		for _, imported := range importsOf(file) {
			if inner, ours := strings.CutPrefix(imported, prefix); ours && slices.Index(layers, layerOf(inner)) > rank {
				t.Errorf("%s imports %s, which is above it", path, inner)
			}
			if layerOf(path) == "model" && slices.Contains([]string{"os", "os/exec", "net", "k8s.io/client-go/rest"}, imported) {
				t.Errorf("%s imports %s, and the model does no I/O", path, imported)
			}
		}
	})
}

// A write needs a cluster.Client, or an HTTP transport with the user's credentials, so the use of both is restricted.
func TestOnlyTheStoreCanWrite(t *testing.T) {
	mayName := map[string][]string{
		"cluster.Client": {"store/"},
		"cluster.New":    {"store/"},
		// Exec runs a command in a pod, and writes no object.
		"rest.TransportFor":                {"cluster/", "dev/"},
		"rest.HTTPClientFor":               {"cluster/", "dev/"},
		"rest.HTTPWrappersForConfig":       {"cluster/", "engine/pod/"},
		"spdy.RoundTripperFor":             {"engine/pod/"},
		"clientcmd.BuildConfigFromFlags":   {},
		"genericclioptions.NewConfigFlags": {},
	}
	sends := 0
	eachSource(t, func(path string, file *ast.File) {
		within := func(folders ...string) bool {
			return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder) })
		}
		ast.Inspect(file, func(node ast.Node) bool {
			selector, ok := node.(*ast.SelectorExpr)
			if !ok {
				return true
			}
			name := types.ExprString(selector)
			if folders, restricted := mayName[name]; restricted && !within(folders...) {
				t.Errorf("%s names %s, with which it could write past the Store", path, name)
			}
			if selector.Sel.Name == "RESTClientGetter" {
				t.Errorf("%s takes Helm's own way to the cluster", path)
			}
			if selector.Sel.Name == "SendWrite" {
				sends++
				Equal(t, "the file that sends", path, "store/live.go")
			}
			return true
		})
		// No other package may pass the credentials on to a function, which could build a client from them.
		ast.Inspect(file, func(node ast.Node) bool {
			if call, ok := node.(*ast.CallExpr); ok && !within("cluster/", "engine/pod/", "dev/") {
				for _, argument := range call.Args {
					if strings.HasSuffix(types.ExprString(argument), ".REST") {
						t.Errorf("%s hands credentials to %s", path, types.ExprString(call.Fun))
					}
				}
			}
			return true
		})
	})
	Equal(t, "calls of SendWrite: a write, and a dry run", sends, 2)
}

// Hawser's own errors are types, and the text of other programs' errors is matched in as few files as possible.
func TestOnlyAFewFilesMatchTheTextOfAnError(t *testing.T) {
	allowed := []string{
		"model/servertext/servertext.go", // the API server and the kubelet
		"helm/helmtext/",                 // Helm's SDK
		"cluster/connection_error.go",    // net/http and client-go
		"command/script/messages.go",     // the output of kubectl, oc and helm
		"ansible/module/helm/command.go", // only to avoid repeating an error that Helm 3's wording already has
		"input/manifest/messages.go",     // the YAML parser
		"dev/",
	}
	matchers := []string{"Contains", "HasPrefix", "HasSuffix", "Index", "Cut", "CutPrefix", "MatchString", "FindStringSubmatch"}
	eachSource(t, func(path string, file *ast.File) {
		if slices.ContainsFunc(allowed, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			var operands []ast.Expr
			if comparison, ok := node.(*ast.BinaryExpr); ok && types.ExprString(comparison.Y) != `""` &&
				(comparison.Op == token.EQL || comparison.Op == token.NEQ) {
				operands = []ast.Expr{comparison.X, comparison.Y}
			} else if call, ok := node.(*ast.CallExpr); ok {
				if function, ok := call.Fun.(*ast.SelectorExpr); ok && slices.Contains(matchers, function.Sel.Name) {
					operands = call.Args
				}
			}
			for _, operand := range operands {
				if text := types.ExprString(operand); strings.HasSuffix(text, ".Error()") || strings.HasSuffix(text, ".Message") {
					t.Errorf("%s decides by the text %s; give the error a type, or use servertext or helmtext", path, text)
				}
			}
			return true
		})
	})
}

// A package-level variable must be a table or a constant value: it has an initial value, and no function assigns to it.
func TestNoPackageKeepsStateInAGlobal(t *testing.T) {
	const allowed = "model/schema/builtin.go structFields" // It only caches what reflection says about Kubernetes' Go types.
	eachSource(t, func(path string, file *ast.File) {
		if layerOf(path) == "dev" {
			return
		}
		globals := map[string]bool{}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.VAR {
				for _, spec := range group.Specs {
					variable := spec.(*ast.ValueSpec)
					name := variable.Names[0].Name
					globals[name] = name != "_"
					if len(variable.Values) == 0 && !hasEmbedDirective(group.Doc, variable.Doc) && path+" "+name != allowed {
						t.Errorf("%s declares the global %s without a value, so something must write to it", path, name)
					}
				}
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if assignment, ok := node.(*ast.AssignStmt); ok && assignment.Tok != token.DEFINE {
				for _, target := range assignment.Lhs {
					if name, _, _ := strings.Cut(types.ExprString(target), "["); globals[name] {
						t.Errorf("%s assigns to the global %s", path, name)
					}
				}
			}
			return true
		})
	})
}

func hasEmbedDirective(comments ...*ast.CommentGroup) bool {
	return slices.ContainsFunc(comments, func(group *ast.CommentGroup) bool {
		return group != nil && strings.HasPrefix(group.List[len(group.List)-1].Text, "//go:embed")
	})
}
