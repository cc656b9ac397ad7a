package preview

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

func TestAnObjectOfANewCRDIsRefusedAsTheServerRefusesIt(t *testing.T) {
	s := newSite(t)
	tasks := crd(`tags: {type: array, x-kubernetes-list-type: set, items: {type: string} },
              ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
                items: {type: object, required: [name], properties: {name: {type: string} } } },
              step: {type: integer, multipleOf: 5}, user: {type: string, not: {enum: [root]} },
              source: {type: object, properties: {a: {type: string}, b: {type: string} }, oneOf: [{required: [a]}, {required: [b]}]}`)
	for _, w := range [][2]string{
		{"map-list", "spec: {ports: [{name: a}, {name: a}]}"}, {"set", "spec: {tags: [a, a]}"}, {"multiple", "spec: {step: 7}"},
		{"not", "spec: {user: root}"}, {"one-of", "spec: {source: {a: a, b: b} }"}, {"Bad_Name", "spec: {}"},
		{"label", "metadata: {labels: {version: 1.0+build} }"}, {"good", "spec: {tags: [a, b], step: 5, user: me, source: {a: a} }"},
	} {
		tasks += fmt.Sprintf(`
- k8s: {api_version: '{{ group }}/v1', kind: Widget, namespace: '{{ ns }}', name: %s, definition: {%s} }
  ignore_errors: true`, w[0], w[1])
	}
	s.write(tasks)
	s.run("--check")
	previewed := s.changes()
	s.run()
	Equal(t, "previewed", previewed, s.changes())
	Equal(t, "made", s.changes(), []string{"create CustomResourceDefinition widgets.NS.example.com", "create Widget good"})
}

// boxes defines a kind whose spec has a schema.
func boxes(t *testing.T, group string, spec fields) object.Object {
	return YAML(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: boxes.%s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Box, plural: boxes},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}]}}`,
		group, JSON(spec))
}

// randomWrites returns random creations and updates of Boxes, each with one of the fields in schemas. It also creates
// the Boxes that the updates need.
func randomWrites(s *site, d schemaGenerator, schemas fields) (writes []mutation.Mutation) {
	const writesOfEach = 5
	kind := s.Resource(s, s.ns+".example.com/v1 Box")
	box := func(metadata fields, key string, value any) object.Object {
		metadata["namespace"] = s.ns
		o, err := object.Decode(object.CanonicalJSON(fields{
			"apiVersion": kind.APIVersion, "kind": "Box", "metadata": metadata, "spec": fields{key: value},
		}))
		Must(s, err)
		return o
	}
	for i := range len(schemas) {
		key := fmt.Sprint("f", i)
		schema := schemas[key].(fields)
		stored := box(fields{"name": key}, key, d.value(schema))
		created, err := s.Client.Write(s.Context(), mutation.NewCreate(kind, stored, mutation.Options{}))
		Must(s, err)
		for range writesOfEach {
			metadata := fields{"name": key, "resourceVersion": created.After.ResourceVersion(), "labels": d.labels()}
			edited := box(metadata, key, d.edit(schema, created.After.Get("spec", key)))
			writes = append(writes, mutation.NewReplace(kind, created.After, edited, mutation.Options{}),
				mutation.NewCreate(kind, box(fields{"name": d.name(), "labels": d.labels()}, key, d.value(schema)), mutation.Options{}))
		}
	}
	return writes
}

// The objects are stored while the CRD still accepts anything, so that the updates find live values which the new
// schema refuses.
func TestRandomSchemasAreJudgedAsTheServerJudgesThem(t *testing.T) {
	t.Parallel()
	const fieldCount = 40
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, d := newSite(t), schemaGenerator{rand.New(rand.NewPCG(seed, 0))}
			group, schemas := s.ns+".example.com", fields{}
			for i := range fieldCount {
				schemas[fmt.Sprint("f", i)] = d.schema(2)
			}
			s.Apply(t, "", "%s", JSON(boxes(t, group, fields{"type": "object", "x-kubernetes-preserve-unknown-fields": true})))
			Eventually(t, "the kind", func() bool { _, err := s.Client.Resolve(t.Context(), group+"/v1", "Box"); return err == nil })
			writes := randomWrites(s, d, schemas)

			preview := s.Client.NewStore(store.Options{Mode: store.Preview, Quiet: true})
			strict := boxes(t, group, fields{"type": "object", "properties": schemas})
			for _, each := range []*store.Store{preview, s.Client} {
				live := s.Get(t, "CustomResourceDefinition", "", strict.Name())
				_, err := each.Write(t.Context(), mutation.NewPatch(
					object.MustBuiltinResource(live.Kind()), live, "application/merge-patch+json", strict, mutation.Options{}))
				Must(t, err)
			}
			refused := 0
			for _, m := range writes {
				ours, ourRefusal := preview.DryRun(t.Context(), m)
				theirs, theirRefusal := s.Client.DryRun(t.Context(), m)
				if (ourRefusal == nil) != (theirRefusal == nil) ||
					!object.Equal(ours.Response["spec"], theirs.Response["spec"]) && ourRefusal == nil {
					for key := range m.Target.Map("spec") {
						t.Errorf("%s of %s\nbefore: %s\nschema: %s\npreview: %s %v\nserver: %s %v",
							m.Action, JSON(m.Target), JSON(m.Live["spec"]),
							JSON(schemas[key]), JSON(ours.Response["spec"]), ourRefusal, JSON(theirs.Response["spec"]), theirRefusal)
					}
				}
				if ourRefusal != nil {
					refused++
				} else if ours.PredictionReason == "" {
					t.Fatal("the preview has asked the server")
				}
			}
			Equal(t, fmt.Sprint(refused, " refusals are a fair share"), refused > len(writes)/10 && refused < len(writes)*9/10, true)
		})
	}
}
