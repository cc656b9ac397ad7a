package shadow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// unsafeGitSetting matches the git settings that run a program or point to another working folder. It omits hooks and
// fsmonitor, because the collection disables those.
var unsafeGitSetting = lazy.Regexp(`(?im)^\s*(\[\s*(filter|merge|include|includeIf|hook)\b|(\[.*\]\s*)?` +
	`(worktree\s*=\s*"?[/~]|worktreeConfig|sshCommand|gitProxy|askPass|helper|uploadpack|program|alternateRefsCommand|update\s*=\s*"?!))`)

// CheckGitCheckoutIsSafe returns an [*CannotShadowError] if running git in the shadow's copy of a checkout could write
// outside that copy.
func CheckGitCheckoutIsSafe(checkout string) error {
	return filepath.WalkDir(checkout, func(path string, e fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if reason := unsafeRepositoryReason(checkout, path, e); reason != "" {
			return &CannotShadowError{strings.TrimPrefix(path, checkout+"/"), reason}
		}
		return nil
	})
}

func unsafeRepositoryReason(checkout, path string, e fs.DirEntry) string {
	// In a bare repository, git's own files are at the top level and not under .git.
	_, noHead := os.Lstat(filepath.Join(checkout, "HEAD"))
	isOfGit := strings.Contains(strings.TrimPrefix(path, checkout)+"/", "/.git/") || noHead == nil
	switch {
	case !isOfGit || e.IsDir():
		return ""
	case e.Type()&fs.ModeSymlink != 0 && filepath.Base(filepath.Dir(path)) != "hooks":
		return "it is a link among a repository's own files"
	case e.Name() == "commondir":
		return "it belongs to another repository"
	case e.Name() != "config" && e.Name() != ".git":
		return ""
	}
	content, _ := os.ReadFile(path) // If the file cannot be read, git will report that itself.
	if e.Name() == "config" && unsafeGitSetting().Match(content) {
		return "it names a program, or a folder outside the repository"
	}
	for line := range strings.Lines(string(content)) {
		name, folder, _ := strings.Cut(strings.NewReplacer("=", ":", `"`, "").Replace(line), ":")
		name, folder = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(folder)
		isInside := !filepath.IsAbs(folder) && isWithin(filepath.Join(filepath.Dir(path), folder), filepath.Clean(checkout))
		if (name == "gitdir" || strings.HasSuffix(name, "worktree")) && !isInside {
			return "it names a folder outside the repository"
		}
	}
	return ""
}
