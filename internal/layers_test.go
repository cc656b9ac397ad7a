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
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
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
			if selector.Sel.Name == "Send" {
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
	Equal(t, "calls of Send: a write, and a dry run", sends, 2)
}
