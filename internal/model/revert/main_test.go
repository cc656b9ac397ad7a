package revert

import (
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// stored returns an object from the inside of a YAML mapping, or nil for "". Unless the YAML says otherwise, it is the
// ConfigMap ns/a with the UID u.
func stored(t *testing.T, yaml string) object.Object {
	t.Helper()
	if yaml == "" {
		return nil
	}
	o := YAML(t, "{%s}", yaml)
	for _, field := range []struct {
		value string
		path  object.Path
	}{
		{"v1", object.Path{"apiVersion"}}, {"ConfigMap", object.Path{"kind"}}, {"ns", object.Path{"metadata", "namespace"}},
		{"a", object.Path{"metadata", "name"}}, {"u", object.Path{"metadata", "uid"}},
	} {
		if o.Get(field.path...) == nil {
			o.Set(field.value, field.path...)
		}
	}
	return o
}

// written returns the entry of a write that was made. A state is "" if the object did not exist.
func written(t *testing.T, before, after string) history.Entry {
	t.Helper()
	e := history.Entry{
		Stored: noon, Action: mutation.Update, IsDeletion: after == "", Before: stored(t, before),
		Result: history.Result{Outcome: journal.Written, After: stored(t, after)},
	}
	if e.Ref = e.After.Ref(); e.IsDeletion {
		e.Ref, e.Action = e.Before.Ref(), mutation.Delete
	}
	return e
}

func inDoubt(e history.Entry) history.Entry {
	e.Outcome = journal.InDoubt
	return e
}

func asHook(e history.Entry) history.Entry {
	e.HookEvents, e.IsHelmWrite = "pre-upgrade", true
	return e
}

func objectOf(entries ...history.Entry) Object {
	return Object{Ref: entries[len(entries)-1].Ref, Entries: entries}
}

const (
	job   = "apiVersion: batch/v1, kind: Job"
	claim = "kind: PersistentVolumeClaim"
	crd   = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
	owned = "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: r, controller: true}]}"
)
