package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// changeList is all the changes of a run. Its methods return lines for the report's summary, each linked to a change.
type changeList []change.Entry

func (entries changeList) lines(matches func(change.Entry) bool, describe func(change.Entry) string) (lines []findingLine) {
	for i, e := range entries {
		if matches(e) {
			lines = append(lines, findingLine{text: strings.TrimSuffix(describe(e), ": "), entry: i})
		}
	}
	return lines
}

// linesAbout returns a summary line of the form "OBJECT: TEXT" for each change that matches.
func (entries changeList) linesAbout(matches func(change.Entry) bool, describe func(change.Entry) string) []findingLine {
	return entries.lines(matches, func(e change.Entry) string { return e.String() + ": " + describe(e) })
}

func destroys(e change.Entry) bool {
	return e.Action == mutation.Delete || e.Action == mutation.Recreate
}

// destroysData reports whether a change deletes a PersistentVolumeClaim, a PersistentVolume, a namespace or a CRD,
// directly or as a dependant.
func destroysData(e change.Entry) bool {
	takesData := e.Cascade != nil && (len(e.Cascade.Claims) > 0 || slices.ContainsFunc(e.Cascade.Objects, object.IsDataBearingKind))
	return destroys(e) && (object.IsDataBearingKind(e.Ref) || takesData)
}

func (entries changeList) destroyed() []findingLine {
	lines := entries.lines(destroys, func(e change.Entry) string { return fmt.Sprintf("%s %s: %s", e.Action, e, e.Cascade) })
	for i, line := range lines {
		if destroysData(entries[line.entry]) {
			lines[i].weight = neverFolded
		}
	}
	return lines
}

// rights returns a summary line for each change of RBAC permissions, linked to the role or binding that most directly
// causes it.
func (entries changeList) rights(all []RightsChange) (lines []findingLine) {
	const mostCharacters = 200
	type key struct {
		cluster string
		name    rbac.Ref
	}
	indexes := map[key]int{}
	for i, e := range slices.Backward(entries) {
		if rbac.IsRoleOrBinding(e.Ref) {
			indexes[key{e.Cluster, rbac.RefOf(e.Ref)}] = i
		}
	}
	for _, r := range all {
		line := findingLine{text: r.text(mostCharacters), entry: -1}
		if full := r.text(0); full != line.text {
			line.full = full
		}
		if r.Effect == rbac.Loses {
			line.weight = foldedFirst
		}
		for _, cause := range slices.Backward(r.Causes) {
			if i, isListed := indexes[key{r.Cluster, cause}]; isListed {
				line.entry = i
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func updatesSchema(e change.Entry) bool { return e.Schema != nil && e.Action == mutation.Update }

func (entries changeList) schemas() []findingLine {
	lines := entries.linesAbout(updatesSchema, func(e change.Entry) string { return e.Schema.OneLineSummary() })
	for i, line := range lines {
		if !entries[line.entry].Schema.IsBreaking() {
			lines[i].weight = foldedFirst
		}
	}
	return lines
}

func exposes(e change.Entry) bool { return len(e.Exposure) > 0 }

func exposure(e change.Entry) string {
	phrases := make([]string, len(e.Exposure))
	for i, one := range e.Exposure {
		phrases[i] = one.String()
	}
	return strings.Join(phrases, "; ")
}

// isNewWorkload reports whether a change creates a workload that did not exist before. It is false if the run deletes
// and recreates it.
func isNewWorkload(e change.Entry) bool {
	hadImage := slices.ContainsFunc(e.Images, func(image change.ImageChange) bool { return image.From != "" })
	return len(e.Images) > 0 && e.Action == mutation.Create && e.HookEvents == "" && !e.RestartsPods && !hadImage
}

func changesOtherImages(e change.Entry) bool {
	return images(e) != "" && !isNewWorkload(e) && !e.RestartsPods && e.HookEvents == ""
}

// images describes a change's container images, as in "web:1 → web:2". It omits a container that is only renamed.
func images(e change.Entry) string {
	var moves []string
	for _, image := range e.Images {
		move := fromTo(image.From, image.To)
		isRenamed := slices.ContainsFunc(e.Images, func(other change.ImageChange) bool {
			return other.From == image.To && other.To == image.From
		})
		switch {
		case isRenamed && (image.From == "" || image.To == ""):
			continue
		case image.From == "" && (e.HookEvents != "" || isNewWorkload(e)):
			move = "runs " + move
		case image.From == "":
			move = "adds " + move
		case image.To == "":
			move = "drops " + move
		}
		if !slices.Contains(moves, move) {
			moves = append(moves, move)
		}
	}
	return strings.Join(moves, "; ")
}

func fromTo(from, to string) string {
	if from == "" || to == "" || from == to {
		return cmp.Or(from, to)
	}
	return from + " → " + to
}
