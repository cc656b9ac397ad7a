package known

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// SignsOfWrites says whether a script appears to write to a cluster, judging by its text alone. It is for scripts that
// cannot be previewed.
type SignsOfWrites struct {
	// Write is true if the script has a kubectl, oc or helm verb that writes to a cluster.
	Write bool
	// MayWrite is true if the script has a verb that runs something in a pod, or that changes the user's logins or
	// contexts.
	MayWrite bool
}

var (
	// invocation matches a call of kubectl, oc or helm with its arguments, even after sudo or xargs, inside sh -c
	// quotes, as microk8s.kubectl, or as $KUBECTL.
	invocation = lazy.Regexp(`(?i)(?:^|[^a-z0-9_-])(kubectl|oc|helm)(?:[-_.]?v?\d[\d.]*|_bin|_cmd)?["'}]*[ \t]((?:\\\n|[^\n;&|])*)`)
	dryRun     = lazy.Regexp(`--dry-run(\s|$|=(client|server|true))|--local\b|--list\b`)

	otherWrites = strings.Fields("set edit debug certificate new-app new-build start-build new-project tag import-image test")
	inPods      = strings.Fields("exec cp rsh rsync attach port-forward proxy login logout")
	editsConfig = lazy.Regexp(`^(set|use|unset|delete|rename)`)
)

// FindSignsOfWrites searches a script's text for kubectl, oc and helm, and classifies the verb that follows each.
func FindSignsOfWrites(text string) (m SignsOfWrites) {
	for _, match := range invocation().FindAllStringSubmatch(text, -1) {
		found := toolFor(strings.ToLower(match[1])).writeHints(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(match[2])))
		m.Write = m.Write || found.Write && !dryRun().MatchString(match[2])
		m.MayWrite = m.MayWrite || found.MayWrite
	}
	return m
}

// writeHints classifies the verb in a command's arguments, skipping flags and their values, as in "-n logs". A word after
// an unknown flag may be that flag's value, so a read-only verb there does not end the search.
func (t *tool) writeHints(words []string) SignsOfWrites {
	verbs, mayBeValue := "", false
	for i := 0; i < len(words); i++ {
		word, next := words[i], strings.TrimSpace(verbs+" "+words[i])
		v, isVerb := t.verbs[next]
		f, isFlag := t.global[word]
		if !isFlag {
			f, isFlag = t.common[word]
		}
		switch {
		case isFlag && !f.role.isSwitch():
			i++
		case v.writes || slices.Contains(otherWrites, next):
			return SignsOfWrites{Write: true}
		case slices.Contains(inPods, word) || verbs == "config" && editsConfig().MatchString(word):
			return SignsOfWrites{MayWrite: true}
		// "helm diff upgrade" is the read-only diff plugin, so the search ends at "diff".
		case !mayBeValue && (isVerb || next == "diff"):
			return SignsOfWrites{}
		case t.hasVerbsUnder(next) || next == "config":
			verbs = next
		}
		mayBeValue = !isFlag && strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
	}
	return SignsOfWrites{}
}
