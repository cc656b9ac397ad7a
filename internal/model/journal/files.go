package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// The arguments through which a task runs a command, writes a file and reads one.
var (
	commandArgs = []string{"_raw_params", "cmd", "argv"}
	outputArgs  = []string{"dest", "destination", "output_dir", "creates", "local_path"}
	inputArgs   = []string{
		"lookup", "src", "values_files", "chart_ref", "template", "path", "paths", "file", "dir", "local_path", "post_renderer",
	}
)

var (
	// writesFile matches a redirection to a file, and the common programs that write one.
	writesFile = lazy.Regexp(`>\s*([^&\s/]|/[^d])|(^|[\s|;&])(tee|cp|mv|tar|unzip|wget|git|sed\s+-i\S*|--output-dir\S*|--untar)(\s|$)`)
	word       = lazy.Regexp(`[\w./~@+-]+`)
	extension  = lazy.Regexp(`\.[A-Za-z]\w*$`)
)

func (s *Step) args(names ...string) (values []string) {
	for _, name := range names {
		values = append(values, s.Args[name]...)
	}
	return values
}

// fileMakers are the steps that a preview has left undone, and whose files later steps may therefore lack.
type fileMakers struct {
	byHost map[string][]*Step
	firsts []*Step // of each task, the step of its first host
}

func (f *fileMakers) add(s *Step) {
	f.byHost[s.Host] = append(f.byHost[s.Host], s)
	if len(f.firsts) == 0 || f.firsts[len(f.firsts)-1].Number != s.Number {
		f.firsts = append(f.firsts, s)
	}
}

// before returns the steps of a step's own host. Hosts also share the controller's files, and for that one host stands for all.
func (f *fileMakers) before(s *Step) []*Step {
	return appendNew(f.byHost[s.Host], f.firsts...)
}

// mayUseFileOf reports whether a task may read a file that an earlier task, which the preview has not
// carried out, would have written. Where the earlier one plainly writes some file, any file counts: a
// chart or a kustomization reads files that no argument names.
func (s *Step) mayUseFileOf(earlier *Step) bool {
	read := s.args(inputArgs...)
	if s.Reached && !s.Skipped {
		read = append(read, s.args(commandArgs...)...)
	}
	if len(read)+len(s.Args["kubeconfig"]) == 0 {
		return false
	}
	command := strings.Join(earlier.args(commandArgs...), " ")
	if len(read) > 0 && (earlier.WouldChange || len(earlier.args(outputArgs...)) > 0 || writesFile().MatchString(command)) {
		return true
	}
	written := append(word().FindAllString(command, -1), earlier.args(append(outputArgs, "path")...)...)
	return slices.ContainsFunc(append(read, s.Args["kubeconfig"]...), func(text string) bool {
		return slices.ContainsFunc(word().FindAllString(text, -1), func(name string) bool {
			return slices.ContainsFunc(written, func(file string) bool { return mayBeWithin(file, name) })
		})
	})
}

// mayBeWithin reports whether a file may be the one with a name, or lie in a folder of that name. Tasks
// run in different folders, so the last part of a path is enough.
func mayBeWithin(file, name string) bool {
	isPath := func(text string) bool { return strings.Contains(text, "/") || extension().MatchString(text) }
	return (isPath(file) || isPath(name)) && slices.Contains(strings.Split(file, "/"), path.Base(name))
}

// File is a path that a task has changed in a shadow.
type File struct {
	Path      string `json:"path"`
	IsNew     bool   `json:"isNew,omitempty"` // the real disk does not have it
	Removes   bool   `json:"removes,omitempty"`
	Temporary bool   `json:"temporary,omitempty"` // it has a new name in each run, as from tempfile
	// OnController marks a file that a task of a managed host has written on the controller, as fetch does.
	OnController bool `json:"onController,omitempty"`
}

func (f File) liesIn(folder File) bool {
	return f.Path == folder.Path || strings.HasPrefix(f.Path, folder.Path+"/")
}

// changingFiles returns the steps that leave a file otherwise than the run found it. What lies in a temporary
// folder does not count, nor does what the run makes and removes again, nor a task that says changed_when: false.
func (j *Journal) changingFiles() (steps []*Step) {
	var temporary []File
	removed := map[string][]File{} // by machine
	for _, s := range j.Steps {
		for _, f := range s.Files {
			if f.Temporary {
				temporary = append(temporary, f)
			}
		}
	}
	for _, s := range slices.Backward(j.Steps) {
		lasts := false
		for _, f := range slices.Backward(s.Files) {
			machine := map[bool]string{false: s.Machine}[f.OnController]
			if f.Removes {
				removed[machine] = append(removed[machine], f)
			}
			passes := slices.ContainsFunc(temporary, f.liesIn) || f.IsNew && slices.ContainsFunc(removed[machine], f.liesIn)
			lasts = lasts || !passes
		}
		if lasts && !s.ChangedWhenFalse {
			steps = append(steps, s)
		}
	}
	slices.Reverse(steps)
	return steps
}

// hasOnlyPassingFiles is true of a step that [Journal.changingFiles] has left out, if the shadow has seen all that it does.
func (s *Step) hasOnlyPassingFiles() bool { return len(s.Files) > 0 && s.NotPreviewed == "" }

// mayUseShadowOf reports whether a task may read, or write again, a file that an earlier task has changed in a shadow.
func (s *Step) mayUseShadowOf(earlier *Step) bool {
	named := s.args(slices.Concat(inputArgs, outputArgs, commandArgs, []string{"kubeconfig", "chdir"})...)
	return slices.ContainsFunc(word().FindAllString(strings.Join(named, " "), -1), func(name string) bool {
		return slices.ContainsFunc(earlier.Files, func(f File) bool {
			return !f.OnController && (mayBeWithin(f.Path, name) || File{Path: name}.liesIn(f))
		})
	})
}
