package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// These are the names of the Ansible task arguments that give a command to run, a file to write and a file to read.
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

// skippedFileWriters collects the steps that the preview did not carry out. Files that those steps would write are
// missing for later steps.
type skippedFileWriters struct {
	byHost          map[string][]*Step
	firstOfEachTask []*Step // for each task, only the step on its first host
}

func (f *skippedFileWriters) add(s *Step) {
	f.byHost[s.Host] = append(f.byHost[s.Host], s)
	if len(f.firstOfEachTask) == 0 || f.firstOfEachTask[len(f.firstOfEachTask)-1].Number != s.Number {
		f.firstOfEachTask = append(f.firstOfEachTask, s)
	}
}

// before returns the skipped steps whose files s might read: all those on its own host, and one step of each task on
// any other host, because all hosts share the files on the Ansible controller.
func (f *skippedFileWriters) before(s *Step) []*Step {
	return appendNew(f.byHost[s.Host], f.firstOfEachTask...)
}

// mayUseFileOf reports whether a task may read a file that an earlier task would have written, had the preview not
// skipped it. If the earlier task certainly writes some file, any read counts, because a chart or a kustomization reads
// files that no argument names.
func (s *Step) mayUseFileOf(earlier *Step) bool {
	read := s.args(inputArgs...)
	if s.ModuleWasCalled && !s.Skipped {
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

// mayBeWithin reports whether the path file may be the same file as name, or be inside a folder called name. It
// compares only the last element of name, because tasks run in different working directories.
func mayBeWithin(file, name string) bool {
	isPath := func(text string) bool { return strings.Contains(text, "/") || extension().MatchString(text) }
	return (isPath(file) || isPath(name)) && slices.Contains(strings.Split(file, "/"), path.Base(name))
}

// ChangedFile is a path that a task changed during a preview. The change was made in the shadow, a temporary overlay of the
// file system.
type ChangedFile struct {
	Path      string `json:"path"`
	IsNew     bool   `json:"isNew,omitempty"` // the file does not exist on the real disk
	Removes   bool   `json:"removes,omitempty"`
	Temporary bool   `json:"temporary,omitempty"` // the name differs in each run, as with the tempfile module
	// OnController marks a file that a task for a managed host wrote on the Ansible controller, as the fetch module
	// does.
	OnController bool `json:"onController,omitempty"`
}

func (f ChangedFile) isWithin(folder ChangedFile) bool {
	return f.Path == folder.Path || strings.HasPrefix(f.Path, folder.Path+"/")
}

func (j *Journal) tempfiles() (files []ChangedFile) {
	for _, s := range j.Steps {
		for _, f := range s.Files {
			if f.Temporary {
				files = append(files, f)
			}
		}
	}
	return files
}

// StepsThatChangeOnlyTempfiles returns the previewed steps whose changes all lie in what the tempfile module has made.
func (j *Journal) StepsThatChangeOnlyTempfiles() map[*Step]bool {
	temporary, steps := j.tempfiles(), map[*Step]bool{}
	isElsewhere := func(f ChangedFile) bool { return !slices.ContainsFunc(temporary, f.isWithin) }
	for _, s := range j.Steps {
		steps[s] = s.hasAllChangesInFiles() && !slices.ContainsFunc(s.Files, isElsewhere)
	}
	return steps
}

// stepsThatChangeFiles returns the steps whose file changes outlast the run. It ignores files in temporary folders,
// files that the run creates and later removes, and tasks with changed_when: false.
func (j *Journal) stepsThatChangeFiles() (steps []*Step) {
	temporary := j.tempfiles()
	removed := map[string][]ChangedFile{} // the removed files, by machine
	for _, s := range slices.Backward(j.Steps) {
		outlastsRun := false
		for _, f := range slices.Backward(s.Files) {
			machine := s.Machine
			if f.OnController {
				machine = ""
			}
			if f.Removes {
				removed[machine] = append(removed[machine], f)
			}
			isTemporary := slices.ContainsFunc(temporary, f.isWithin) || f.IsNew && slices.ContainsFunc(removed[machine], f.isWithin)
			outlastsRun = outlastsRun || !isTemporary
		}
		if outlastsRun && !s.ChangedWhenFalse {
			steps = append(steps, s)
		}
	}
	slices.Reverse(steps)
	return steps
}

// hasAllChangesInFiles reports whether the step wrote files and was previewed completely, so that its Files are all that
// it changes.
func (s *Step) hasAllChangesInFiles() bool { return len(s.Files) > 0 && s.NotPreviewedReason == "" }

// mayUseShadowOf reports whether a task's arguments name a file that an earlier task changed in its shadow (the
// preview's overlay of the file system).
func (s *Step) mayUseShadowOf(earlier *Step) bool {
	named := s.args(slices.Concat(inputArgs, outputArgs, commandArgs, []string{"kubeconfig", "chdir"})...)
	return slices.ContainsFunc(word().FindAllString(strings.Join(named, " "), -1), func(name string) bool {
		return slices.ContainsFunc(earlier.Files, func(f ChangedFile) bool {
			return !f.OnController && (mayBeWithin(f.Path, name) || ChangedFile{Path: name}.isWithin(f))
		})
	})
}
