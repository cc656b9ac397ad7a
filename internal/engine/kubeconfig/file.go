package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Read parses a kubeconfig file. It returns nil if the file is missing or empty.
func Read(path string) (object.Object, error) {
	content, err := text.DecryptedFiles(nil).ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var set manifest.Set
	if err := set.AddText(path, string(content)); err != nil || len(set.Documents) == 0 {
		return nil, err
	}
	config := set.Documents[0].Object
	if len(set.Documents) > 1 || cmp.Or(config.Kind(), "Config") != "Config" {
		return nil, fmt.Errorf("%s is not a kubeconfig: it must hold one document, of kind Config", path)
	}
	return config, nil
}

// Lock creates a kubeconfig's folder if needed, and locks it against other Hawser processes.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(text.FollowLinks(path)), 0o700); err != nil {
		return nil, err
	}
	return text.LockFolderOf(path)
}

// Write replaces a kubeconfig atomically, with mode 0600. It keeps the file's owner, and writes through a symbolic
// link.
func Write(path string, config object.Object) error {
	return text.WriteFile(path, []byte(object.YAML(config)), 0o600, text.KeepOwner)
}
