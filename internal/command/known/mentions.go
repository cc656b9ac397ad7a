package known

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// Mentions is what the text of a script says of clusters, even if the script is not known.
type Mentions struct {
	// Write is a verb that writes to a cluster.
	Write bool
	// MayWrite is a verb that works in a pod, or that changes the user's logins or contexts.
	MayWrite bool
}

var (
	// invocation also finds a program behind sudo or xargs, or inside the quotes of sh -c.
	invocation = lazy.Regexp(`(?:^|[\s/;&|("'` + "`" + `])(kubectl|oc|helm)[\d.]*[ \t]((?:\\\n|[^\n;&|])*)`)
	dryRun     = lazy.Regexp(`--dry-run(\s|$|=(client|server|true))|--local\b|--list\b`)

	otherWrites = strings.Fields("edit debug certificate new-app new-build start-build new-project tag import-image test")
	inPods      = []string{"exec", "cp", "rsh", "rsync", "attach", "port-forward", "proxy", "login", "logout", "use-context", "set-context"}
)

// MentionsIn goes by the first verb after each kubectl, oc or helm.
func MentionsIn(text string) (m Mentions) {
	for _, match := range invocation().FindAllStringSubmatch(text, -1) {
		t, verbs := toolFor(match[1]), ""
		for word := range strings.FieldsSeq(match[2]) {
			word = strings.Trim(word, `"'`)
			next := strings.TrimSpace(verbs + " " + word)
			v, isVerb := t.verbs[next]
			isWrite := v.writes || slices.Contains(otherWrites, next) || match[1] != Helm && next == "set"
			if isInPod := slices.Contains(inPods, word); isVerb || isWrite || isInPod {
				m.Write = m.Write || isWrite && !dryRun().MatchString(match[2])
				m.MayWrite = m.MayWrite || isInPod
				break
			} else if t.hasVerbsUnder(next) {
				verbs = next
			}
		}
	}
	return m
}
