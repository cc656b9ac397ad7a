package revert

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// helmRecord returns the record that a word such as "2b:deployed" describes: revision 2, with the content b.
func helmRecord(t *testing.T, word string) object.Object {
	if word == "" {
		return nil
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = fmt.Fprintf(writer, `{"info": {"last_deployed": %q}, "manifest": %q}`, word[:2], word[1:2])
	Must(t, writer.Close())
	const record = "metadata: {name: sh.helm.release.v1.app.v%s, labels: {owner: helm, name: app, version: '%[1]s', status: %s}}, " +
		"data: {release: %q}"
	return stored(t, fmt.Sprintf(record, word[:1], word[3:], base64.StdEncoding.EncodeToString(zipped.Bytes())))
}

func TestHowAReleaseGoesBack(t *testing.T) {
	// Each write is BEFORE>AFTER. +AFTER stands for a new revision, which is pending first.
	const (
		install   = ">1a:pending-install 1a:pending-install>1a:deployed"
		upgrade   = ">2b:pending-upgrade 1a:deployed>1a:superseded 2b:pending-upgrade>2b:deployed"
		uninstall = "1a:deployed>1a:uninstalling 1a:uninstalling>"
	)
	for name, c := range map[string]struct {
		writes, live                    string
		operation                       Operation
		target, restore, conflict, loss string
		wasFailed, keepsHistory         bool
	}{
		"a first install is uninstalled": {writes: install, live: "1a:deployed", operation: Uninstall},
		"the kept records of an install go": {
			writes: install + " 1a:deployed>1a:uninstalled", live: "1a:uninstalled", operation: Uninstall,
		},
		"an install that is gone": {writes: install},
		"an install over kept records": {
			writes: ">2b:pending-install 1a:uninstalled>1a:superseded", live: "1a:superseded 2b:deployed", operation: Uninstall,
			keepsHistory: true,
		},
		"an upgrade is rolled back": {writes: upgrade, live: "1a:superseded 2b:deployed", operation: Rollback, target: "1"},
		"a killed upgrade is rolled back": {
			writes: ">2b:pending-upgrade", live: "1a:deployed 2b:pending-upgrade", operation: Rollback, target: "1",
		},
		"an upgrade that was never made": {writes: ">2b:pending-upgrade", live: "1a:deployed", target: "1"},
		"an upgrade that atomic took back": {
			writes: "+2b:failed +3a:deployed 1a:deployed>1a:superseded", live: "1a:superseded 2b:failed 3a:deployed", target: "1",
		},
		"a release that had failed is failed again": {
			writes: "+2b:deployed 1a:failed>1a:superseded", live: "1a:superseded 2b:deployed", operation: Rollback, target: "1",
			wasFailed: true,
		},
		"a record that history_max removed is restored": {
			writes: "1a:deployed> +2b:deployed", live: "2b:deployed", operation: Rollback, target: "1", restore: "1",
		},
		"a record that was removed later is a loss": {writes: upgrade, live: "2b:deployed", loss: "its revision 1"},
		"a record that a task deleted is restored":  {writes: "1a:superseded>", live: "2b:deployed", target: "2", restore: "1"},
		"an uninstall is installed again":           {writes: uninstall, operation: Install, target: "1", restore: "1"},
		"an uninstall and an install": {
			writes: uninstall + " +1b:deployed", live: "1b:deployed", operation: Upgrade, target: "1",
		},
		"a later revision conflicts": {
			writes: upgrade, live: "1a:superseded 2b:superseded 3c:deployed", operation: Rollback, target: "1",
			conflict: "revision 3 has been made since",
		},
		"a later revision that repeats the run's": {
			writes: upgrade, live: "1a:superseded 2b:superseded 3b:deployed", operation: Rollback, target: "1",
		},
		"a revision between two runs conflicts": {
			writes: install + " +3c:deployed 2b:deployed>2b:superseded", live: "1a:superseded 2b:superseded 3c:deployed",
			operation: Uninstall,
			conflict:  "revision 2 has been made since",
		},
		"a revision between two upgrades is not the target": {
			writes: upgrade + " +4d:deployed 3c:deployed>3c:superseded", live: "1a:superseded 2b:superseded 3c:superseded 4d:deployed",
			operation: Rollback, target: "1", conflict: "revision 3 has been made since",
		},
		"a revision between two runs that repeats the first's": {
			writes: upgrade + " +4d:deployed 3b:deployed>3b:superseded", live: "1a:superseded 2b:superseded 3b:superseded 4d:deployed",
			operation: Rollback, target: "1",
		},
		"an install between an uninstall and an upgrade": {
			writes: uninstall + " +2c:deployed 1b:deployed>1b:superseded", live: "1b:superseded 2c:deployed", operation: Upgrade,
			target:   "1",
			conflict: "revision 1 has been made since",
		},
		"a rollback to a restored record is rolled back": {
			writes: ">1a:superseded +3a:deployed 2b:deployed>2b:superseded", live: "1a:superseded 2b:superseded 3a:deployed",
			operation: Rollback, target: "2",
		},
		"a restored record is no first install": {
			writes: ">1a:superseded", live: "1a:superseded 2b:deployed", target: "2", loss: "keeps the record of revision 1",
		},
		"a kept record that was purged is restored": {
			writes: "+2b:deployed 1a:uninstalled>1a:superseded 1a:superseded> 2b:deployed>", restore: "1",
		},
		"an old record must not outrank a new install": {
			writes: "3a:deployed>3a:uninstalling 3a:uninstalling> +1b:deployed", live: "1b:deployed", operation: Upgrade, target: "3",
		},
		"a kept record must not outrank a new install": {
			writes: "2a:uninstalled> +1b:deployed", live: "1b:deployed", operation: Uninstall, loss: "the kept records",
		},
		"a later uninstall conflicts": {
			writes: upgrade, live: "1a:superseded 2b:uninstalled", operation: Install, target: "1",
			conflict: "it has been uninstalled since",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var release Release
			for write := range strings.FieldsSeq(regexp.MustCompile(`\+(..)`).ReplaceAllString(c.writes, ">$1:pending $1:pending>$1")) {
				before, after, _ := strings.Cut(write, ">")
				e := history.Entry{Before: helmRecord(t, before), IsDeletion: after == "", Result: history.Result{Outcome: journal.Written}}
				e.Revision = history.RevisionOf(e.Before, helmRecord(t, after))
				release.Entries = append(release.Entries, e)
			}
			var live []object.Object
			for word := range strings.FieldsSeq(c.live) {
				live = append(live, helmRecord(t, word))
			}
			got, restored := release.Revert(live), ""
			for _, record := range got.Restore {
				restored += record.Label("version")
			}
			Equal(t, "the reversal", []any{got.Operation, got.Target.Label("version"), restored, got.Conflict, got.WasFailed,
				got.KeepsHistory},
				[]any{c.operation, c.target, c.restore, c.conflict, c.wasFailed, c.keepsHistory})
			expectLine(t, strings.FieldsFunc(got.Loss, func(r rune) bool { return r == '\n' }), c.loss)
		})
	}
}
