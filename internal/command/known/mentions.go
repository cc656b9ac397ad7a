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
	// invocation also finds a program behind sudo or xargs, inside the quotes of sh -c, as microk8s.kubectl, or as $KUBECTL.
	invocation = lazy.Regexp(`(?i)(?:^|[^a-z0-9_-])(kubectl|oc|helm)(?:[-_.]?v?\d[\d.]*|_bin|_cmd)?["'}]*[ \t]((?:\\\n|[^\n;&|])*)`)
	dryRun     = lazy.Regexp(`--dry-run(\s|$|=(client|server|true))|--local\b|--list\b`)

	otherWrites = strings.Fields("set edit debug certificate new-app new-build start-build new-project tag import-image test")
	inPods      = strings.Fields("exec cp rsh rsync attach port-forward proxy login logout")
	editsConfig = lazy.Regexp(`^(set|use|unset|delete|rename)`)
)

// MentionsIn goes by the verb after each kubectl, oc or helm.
func MentionsIn(text string) (m Mentions) {
	for _, match := range invocation().FindAllStringSubmatch(text, -1) {
		found := toolFor(strings.ToLower(match[1])).mentions(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(match[2])))
		m.Write = m.Write || found.Write && !dryRun().MatchString(match[2])
		m.MayWrite = m.MayWrite || found.MayWrite
	}
	return m
}

// mentions passes over flags with their values, such as -n logs. After a flag that is not known, a word may be its
// value, so a verb that only reads does not end the search.
func (t *tool) mentions(words []string) Mentions {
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
			return Mentions{Write: true}
		case slices.Contains(inPods, word) || verbs == "config" && editsConfig().MatchString(word):
			return Mentions{MayWrite: true}
		case !mayBeValue && (isVerb || next == "diff"): // Helm's plugin diff takes Helm's own verbs.
			return Mentions{}
		case t.hasVerbsUnder(next) || next == "config":
			verbs = next
		}
		mayBeValue = !isFlag && strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
	}
	return Mentions{}
}
