package planfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
)

var record = flag.Bool("record", false, "write the stored example of a new version of a playbook's plan")

// A plan that was saved must open whole in every later release. Never regenerate the files.
func TestAPlanOfManifestsOfVersion1(t *testing.T) {
	p, err := LoadManifests("testdata/manifests-1.plan")
	Must(t, err)
	Equal(t, "options", JSON(p.Options), `{"state":"present","apply":true,"serverSide":{"fieldManager":"ci","forceConflicts":true},`+
		`"takeOwnership":true,"recreate":true,"preflight":true,"continueOnError":true,"concurrency":8,"fieldValidation":"Strict",`+
		`"prune":{"name":"shop","namespace":"default","owner":"the hawser command","takeOver":true,"kinds":["Namespace"]}}`)
	Equal(t, "objects, and those with a definition", []int{len(p.Version1), len(p.Objects)}, []int{3, 2})
	Contains(t, p.Version1[0], `"action":"create"`, `"page":"<é>"`, `"file":"shop.yaml","line":1`)
	Contains(t, p.Objects[1], `"activeDeadlineSeconds":9007199254740993`)
}

// write returns the journal entry of a write to a ConfigMap. before and after are its data, or "" if it does not exist.
func write(t *testing.T, name, before, after string) journal.Entry {
	state := func(data string) object.Object {
		return YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: n, name: %s, uid: u}, data: {%s}}", name, data)
	}
	kind := object.MustBuiltinResource("ConfigMap")
	m := mutation.NewPatchFromDiff(kind, state(before), state(after), "", mutation.Options{})
	if before == "" {
		m = mutation.NewCreate(kind, state(after), mutation.Options{})
	} else if after == "" {
		m = mutation.NewDelete(kind, state(before), metav1.DeleteOptions{})
	}
	e := journal.NewEntry(m)
	e.Cluster.UID = "c"
	e.RecordResult(m, mutation.SendResult{Response: m.Target}, nil)
	plan.NewUnknownValueTracker(&plan.InMemoryStore{}, []object.Path{{"data", "at"}}).MarkUnknownFields(&e)
	return e
}

func previewOf(entries ...journal.Entry) *journal.Journal {
	j := journal.FromEntries(entries)
	j.Calls[0].Task = journal.Task{ID: "1", Name: "t", Host: "h"}
	return j
}

// The stored plans hold fingerprints, so this also fails if the way to take them changes.
func TestAPlanOfAPlaybookOfEachVersion(t *testing.T) {
	creation, deletion := write(t, "new", "", "k: a, at: x"), write(t, "gone", "k: a", "")
	same := previewOf(creation, write(t, "old", "k: a, o: a", "k: b, o: a"), deletion)
	if *record {
		Must(t, (&PlaybookPlan{Complete: true, Plan: *plan.New(same)}).Save(fmt.Sprintf("testdata/playbook-%d.plan", ofPlaybook.version)))
	}
	for version := 1; version <= ofPlaybook.version; version++ {
		stored, err := LoadPlaybook(fmt.Sprintf("testdata/playbook-%d.plan", version))
		Must(t, err)
		Must(t, stored.CheckPreview(same))
		Must(t, stored.CheckPreview(previewOf(creation, write(t, "old", "k: a, o: z", "k: b, o: z"), deletion)))
		Contains(t, stored.CheckPreview(previewOf(creation, write(t, "old", "k: z, o: a", "k: b, o: a"), deletion)), "data.k has changed")
	}
}

func TestWhatAPlaybooksPlanOfVersion1TakesFromItsReport(t *testing.T) {
	var old playbookVersion1
	Must(t, json.Unmarshal([]byte(JSON(YAML(t, `
writes:
  - {object: {apiVersion: v1, kind: Namespace, name: shop}, action: delete, removes: true, contents: [Secret shop/s]}
  - {object: {apiVersion: v1, kind: Pod, name: run-*}, action: create, after: {metadata.generateName: x}}
  - {object: {apiVersion: v1, kind: ConfigMap, name: hook}, action: create}
others: [{name: script, host: h, action: command}]
report: {tasks: [{changes: [{apiVersion: v1, kind: ConfigMap, name: hook, action: update, hook: pre-upgrade},
  {apiVersion: v1, kind: Namespace, name: shop,
  takes: {claims: [shop/rows], counts: {Secret: 2}, unseen: [Role, metrics.k8s.io/v1beta1]}}]}]}`))), &old))
	p, err := old.migrate()
	Must(t, err)
	deletion := p.Writes[0]
	Equal(t, "the cascade", [][]string{deletion.Dependants, deletion.CountedKinds, deletion.UnlistedKinds},
		[][]string{{"Secret shop/s", "PersistentVolumeClaim shop/rows"}, {"Secret"}, {"Role", "*.metrics.k8s.io"}})
	Equal(t, "the length of the generated name", len(p.Writes[1].Generated.Name), len("run-")+5)
	Equal(t, "the hook", []string{p.Writes[2].String(), p.Writes[3].String()}, []string{"delete ConfigMap hook", "create ConfigMap hook"})
	Equal(t, "tasks", p.Tasks[0].Name, "script")
}

func TestAPlanOfManifestsOfVersion1ApprovesOnlyItsOwnDeletions(t *testing.T) {
	planned, other, owner := write(t, "gone", "k: a", ""), write(t, "other", "k: a", ""), write(t, "gone", "k: a", "")
	owner.Cascade = &mutation.CascadedDeletions{Deleted: []mutation.Dependant{{Ref: object.Ref{Kind: "Secret", Name: "owned"}}}}
	p := &ManifestsPlan{Version1: []Version1Object{{Ref: planned.Ref, Action: mutation.Delete}}}
	for name, c := range map[string]struct {
		now     journal.Entry
		matches bool
	}{"its own": {planned, true}, "another": {other, false}, "one with a cascade": {owner, false}} {
		now := journal.FromEntries([]journal.Entry{c.now})
		_, differs := errors.AsType[*plan.MismatchError](p.ApprovedWrites(now).CheckPreview(now))
		Equal(t, name, !differs, c.matches)
	}
}

// Damage to any byte of a plan is detected, and no content makes the decoder panic, even with a valid checksum.
func FuzzDecode(f *testing.F) {
	saved, err := os.ReadFile("testdata/manifests-1.plan")
	Must(f, err)
	for _, seed := range [][]byte{
		saved, saved[:len(saved)/2], bytes.Replace(saved, []byte("create"), []byte("delete"), 1), nil, []byte(`null`),
		[]byte(`{"format":"hawser-plan","version":-1}`), []byte(`{"options":{"state":"absent"}}`),
		[]byte(`{"cluster":{"server":"s"},"options":{"state":"present"},"objects":[{"definition":{"a":1e999}},null]}`),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var body bytes.Buffer
		_ = json.Compact(&body, content)
		sealed := func(version int) []byte {
			return fmt.Appendf(nil, `{"format":"hawser-plan","version":%d,"sha256":"%x","plan":%s}`,
				version, sha256.Sum256(body.Bytes()), &body)
		}
		for _, file := range [][]byte{content, sealed(1), sealed(2)} {
			p, err := decodeManifests(file)
			if err != nil {
				Contains(t, err, "plan")
				continue
			}
			encoded, err := ofManifests.encode(p)
			Must(t, err)
			again, err := decodeManifests(encoded)
			Must(t, err)
			twice, _ := ofManifests.encode(again)
			Equal(t, "a plan after a round trip", string(twice), string(encoded))
		}
	})
}
