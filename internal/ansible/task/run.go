package task

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/plan"
	"github.com/hawser-k8s/hawser/internal/engine/plan/playbook"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Use is what a plugin does with a cluster, which decides the layers of its Store.
type Use int

// The uses. A plugin with neither, such as k8s_log, always meets the live cluster.
const (
	Reads Use = iota + 1
	Writes
)

// The values of HAWSER_PREVIEW.
const (
	previewOff    = "off"
	previewWrites = "writes"
	previewAll    = "all"
)

// Run is what a task knows of the playbook that it is part of.
type Run struct {
	Folder *runfolder.Folder `json:"folder"`
	Book   string            `json:"book"` // the name of the book of the host that runs the engine
	Task   playbook.Task     `json:"task"`

	Directory string `json:"directory"` // the playbook's

	// Preview is set for a task in check mode, in a run that is --check.
	Preview string `json:"preview"`
	// Question marks a task that a real run would only check too, so that its writes are not remembered.
	Question bool `json:"question"`
	Planning bool `json:"planning"`

	// PlanPath, or on a managed host Plan, is the plan that guards a real run.
	PlanPath string `json:"plan_path"`
	Plan     []byte `json:"plan"`
	// Refused says that the guard has failed an earlier task.
	Refused bool `json:"refused"`
}

// runState is what a task has to tell the run when it ends.
type runState struct {
	recorder *playbook.Recorder
	secrets  *runfolder.RunState
	missing  string // a book that the request lacks
	assumed  bool
	ignored  []string
}

// Assumes reports whether the task sees what a preview has written, for which no wait would bring more.
func (t *Task) Assumes() bool { return t.state.assumed }

// PreviewState returns what the tasks of a preview share on this host, or nil outside one.
func (t *Task) PreviewState() (*runfolder.RunState, error) {
	if t.Run.Preview == "" {
		return nil, nil
	}
	return t.hostBook()
}

func (t *Task) hostBook() (*runfolder.RunState, error) {
	if t.Run.Folder == nil || t.Run.Preview == previewOff {
		return nil, nil
	}
	return t.Run.Folder.Read(t.ctx, t.Run.Book)
}

// Open is the one place where a task gets its Store, and so where check mode, a preview's memory
// and a plan's guard are decided.
func (t *Task) Open(config *cluster.Config) (*store.Store, error) {
	config.Logins = &cluster.Logins{Folder: t.Run.Folder, StateName: t.Run.Book, Learn: t.Secrets().Add}
	if t.Kind == Lookup {
		config.Logins.TasksDirectory = t.Run.Directory
	}
	switch setting := os.Getenv("HAWSER_CREDENTIAL_CACHE"); strings.ToLower(setting) {
	case "off", "false": // YAML reads a bare off as a boolean.
		config.Logins.Folder = nil
	case "", "on", "true":
	default:
		return nil, fmt.Errorf("HAWSER_CREDENTIAL_CACHE is %q; set it to on or off", setting)
	}
	s, err := t.layered(config)
	if err == nil && t.use == Writes && (t.Diff || t.Report || t.state.recorder != nil) {
		s = s.Surveying()
	}
	return s, err
}

func (t *Task) layered(config *cluster.Config) (*store.Store, error) {
	s, err := store.Open(config, t.Secrets(), t.Warn)
	guarded := t.Run.PlanPath != "" || t.Run.Plan != nil
	switch {
	case err != nil:
		return nil, err
	case t.use != 0 && t.Run.Preview != "" && t.Run.Preview != previewOff:
		return t.inPreview(s)
	case t.use == Reads:
		return s, nil
	case t.Check:
		return s.DryRun(), nil
	case t.use == Writes && guarded:
		return t.underPlan(s)
	}
	return s, nil
}

func (t *Task) inPreview(s *store.Store) (*store.Store, error) {
	if t.Run.Preview != previewWrites && t.Run.Preview != previewAll {
		return nil, fmt.Errorf("HAWSER_PREVIEW is %q; set it to off, writes or all", t.Run.Preview)
	}
	if t.Run.Folder == nil {
		t.Warn("this run has no folder for its tasks to share, so each is previewed as if no earlier one had run")
		return s.DryRun(), nil
	}
	c, err := t.identify(s)
	if t.Run.Planning {
		if err = cmp.Or(err, t.recallSecrets()); err != nil {
			return nil, err
		}
		s.LearnsAll = true
	}
	open := t.Run.Folder.Read
	if t.use == Writes {
		open = t.Run.Folder.Take
	}
	book, err := open(t.ctx, "preview-"+c.ID)
	if missing, isMissing := errors.AsType[*runfolder.MissingError](err); isMissing {
		t.state.missing = missing.Name
	}
	if err != nil {
		return nil, err
	}
	t.state.assumed = t.Run.Preview == previewAll && (t.use == Writes || !book.IsEmpty())
	switch {
	case t.use == Reads && book.IsEmpty():
		return s, nil
	case t.use == Reads && t.Run.Preview == previewAll:
		return s.Foreseeing(book), nil
	case t.use == Reads:
		return s.Hinting(book, t.hint), nil
	case t.Run.Question:
		return s.Preview(book.ReadOnly()), nil
	case !t.Run.Planning:
		return s.Preview(book), nil
	}
	if err := t.startRecording(c); err != nil {
		return nil, err
	}
	t.state.recorder.Planning(book)
	s = s.Preview(book).Observed(t.state.recorder.Observe)
	s.Noise = t.state.recorder.Noise
	return s, nil
}

func (r Run) approvedPlan() (*playbook.Plan, error) {
	if r.PlanPath != "" {
		return playbook.LoadApproved(r.PlanPath)
	}
	return playbook.DecodeApproved(r.Plan)
}

func (t *Task) underPlan(s *store.Store) (*store.Store, error) {
	approved, err := t.Run.approvedPlan()
	if err != nil || approved.Exempts(t.Run.Task) {
		return s, err
	}
	c, err := t.identify(s)
	if err = cmp.Or(err, t.startRecording(c)); err != nil {
		return nil, err
	}
	guard := approved.Guard(c)
	guard.AfterRefusal = t.Run.Refused
	return s.Observed(t.state.recorder.Observe).Guarded(guard), nil
}

func (t *Task) startRecording(c playbook.Cluster) error {
	t.state.recorder = &playbook.Recorder{Task: t.Run.Task, Cluster: c}
	for _, field := range t.state.ignored {
		path, err := object.ParsePath(field)
		if err != nil {
			return fmt.Errorf("plan_ignore_fields: %w", err)
		}
		t.state.recorder.Ignored = append(t.state.recorder.Ignored, path)
	}
	return nil
}

// identify asks once for each host and address. With an error, it returns what the address alone gives.
func (t *Task) identify(s *store.Store) (playbook.Cluster, error) {
	book, err := t.hostBook()
	if err != nil {
		return playbook.Cluster{}, err
	}
	address := fmt.Sprintf("%s %x", s.Config().REST.Host, sha256.Sum256(s.Config().Authority()))
	var identity string
	if book.Get("cluster/"+address, &identity) {
		return playbook.ClusterOf(identity), nil
	}
	found, err := plan.Identify(t.ctx, s)
	identity = cmp.Or(found.UID, address)
	if err == nil {
		book.Put("cluster/"+address, identity)
	}
	return playbook.ClusterOf(identity), err
}

func (t *Task) hint(ref object.Ref) {
	book, _ := t.hostBook() // It has been read.
	t.hinted.Do(func() {
		if !book.Get("hinted", new(bool)) {
			book.Put("hinted", true)
			t.Warnf("this reads the live cluster, where an earlier task has yet to write %s; "+
				"set HAWSER_PREVIEW=all for reads to see the preview's writes", ref)
		}
	})
}

// endRun leaves in the run's folder what later tasks need, and returns what the collection does.
func (t *Task) endRun(failure error) (string, error) {
	told := map[string]any{}
	var err error
	if t.Run.Folder != nil {
		t.passOnSecrets()
		var additions map[string][]byte
		if additions, err = t.Run.Folder.Close(); len(additions) > 0 {
			told["additions"] = additions
		}
	}
	if t.state.missing != "" {
		told["missing"] = t.state.missing
	}
	if t.state.assumed {
		told["assumed"] = true
	}
	if store.NotApproved(failure) {
		told["refused"] = true
	}
	if t.state.recorder != nil {
		told["writes"] = t.state.recorder.Writes()
	}
	if t.use == Writes && t.Run.Planning && !t.Check {
		told["live"] = true
	}
	if len(told) == 0 {
		return "", err
	}
	// As text, it passes Ansible's cleaning of results unchanged.
	encoded, _ := json.Marshal(told)
	return base64.StdEncoding.EncodeToString(encoded), err
}
