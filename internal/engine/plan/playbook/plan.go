// Package playbook is the plan of a whole playbook: the writes that its preview made, as
// fingerprints, and the guard that holds a real run to them.
package playbook

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/engine/plan"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// Plan holds no secret value: the playbook supplies those again. It is a stored format.
type Plan struct {
	// Complete is false if the preview did not reach its end. Such a plan cannot be applied.
	Complete bool    `json:"complete"`
	Writes   []Write `json:"writes"`
	// Live are the Hawser tasks that ran for real in the preview, by check_mode: false. They are not guarded.
	Live []Task `json:"live"`
	// Others are the tasks of other collections that change something, or that check mode skipped.
	Others []Task `json:"others"`
	// Report is what a reviewer reads: each task's changes, with masked diffs.
	Report json.RawMessage `json:"report"`
}

// Task names a task of a playbook.
type Task struct {
	Name   string `json:"name"`
	Host   string `json:"host,omitempty"`
	Action string `json:"action,omitempty"`
	Place  string `json:"place,omitempty"` // its file's name and its line
}

// Write is one Mutation of a preview.
type Write struct {
	Task    Task   `json:"task"`
	Cluster string `json:"cluster"`
	// Ref has a name that ends in * if the rest of it is random.
	Ref     object.Ref      `json:"object"`
	Action  mutation.Action `json:"action"`
	Removes bool            `json:"removes,omitempty"` // which half of a recreation it is
	Record  bool            `json:"record,omitempty"`  // a Helm revision, of which only the name is planned
	// Replaceable marks the removal of a controller's pod, which stands for that of a successor too.
	Replaceable bool `json:"replaceable,omitempty"`
	// Before has every field of the object in the cluster, unless the preview had written to it already.
	Before Fields `json:"before,omitempty"`
	// After has the fields that the write sets or removes.
	After Fields `json:"after,omitempty"`
	// Contents are the objects that the deletion of a namespace or a CRD may take. With Before, there may be no others.
	Contents []string `json:"contents,omitempty"`
	// Unknown are the fields that are known only when applied.
	Unknown []string `json:"unknown,omitempty"`
	// Partly has the fixed parts of those that are a text with noise in it.
	Partly map[string][]Part `json:"partly,omitempty"`
}

func (w Write) String() string { return string(w.Action) + " " + w.Ref.String() }

func (w Write) on(cluster string) Write {
	w.Cluster = cluster
	return w
}

// covers reports whether a write is about the same object as another, and does the same to it.
func (w Write) covers(other Write) bool {
	if w.Replaceable && w.Ref.Name != other.Ref.Name {
		return false // It is the pod of another controller, or of none, whose name begins alike.
	}
	return w.isAbout(other.Cluster, other.Ref) && w.Action == other.Action && w.Removes == other.Removes
}

func (w Write) isAbout(cluster string, ref object.Ref) bool {
	return w.Cluster == cluster && w.Ref.GroupKind() == ref.GroupKind() && w.Ref.Namespace == ref.Namespace &&
		unknown.NameMatches(w.Ref.Name, ref.Name)
}

// index finds the writes that could be about an object.
type index map[string][]*Write

func indexOf(writes []Write) index {
	found := index{}
	for i, w := range writes {
		ref := w.Ref
		if strings.HasSuffix(ref.Name, "*") {
			ref.Name = "*"
		}
		found[ref.ID()] = append(found[ref.ID()], &writes[i])
	}
	return found
}

func (x index) about(cluster string, ref object.Ref) []*Write {
	anyName := ref
	anyName.Name = "*"
	candidates := x[anyName.ID()]
	if ref != anyName {
		candidates = slices.Concat(x[ref.ID()], candidates)
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(w *Write) bool { return !w.isAbout(cluster, ref) })
}

// Save writes a plan file.
func (p *Plan) Save(path string) error { return plan.OfPlaybook.Save(path, p) }

// Load reads a plan file.
func Load(path string) (*Plan, error) { return plan.Read(path, Decode) }

// Decode reads the content of a plan file.
func Decode(content []byte) (*Plan, error) {
	var p Plan
	return &p, plan.OfPlaybook.Decode(content, &p)
}

// LoadApproved is Load for a plan that is to be applied.
func LoadApproved(path string) (*Plan, error) { return applicable(Load(path)) }

// DecodeApproved is Decode for a plan that is to be applied.
func DecodeApproved(content []byte) (*Plan, error) { return applicable(Decode(content)) }

func applicable(p *Plan, err error) (*Plan, error) {
	if err == nil && !p.Complete {
		err = errors.New("the plan's preview did not reach its end, so it cannot be applied; mend the playbook, and make a new plan")
	}
	return p, err
}

// Exempts reports whether a task is one that the preview itself ran for real.
func (p *Plan) Exempts(task Task) bool {
	return slices.ContainsFunc(p.Live, func(live Task) bool { return live.Name == task.Name && live.Place == task.Place })
}
