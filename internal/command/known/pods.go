package known

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

var (
	worksInPod    = lazy.Regexp(`\s(exec|cp|logs|rsh|rsync|attach|port-forward)\s`)
	namespaceFlag = lazy.Regexp(`\s(?:-n|--namespace)[\s=]+["']?([^\s"';|&)]+)`)
	selectorFlag  = lazy.Regexp(`^(-l|--selector)=?`)
	podWord       = lazy.Regexp(`[\w./=-]+:?`)
)

// PodSelectionWords returns the words of a script that could select a pod for kubectl exec, cp, logs and similar verbs,
// and the namespaces that the script names. It returns nothing if the script has no such verb, and no namespaces if one
// of them is a variable.
func PodSelectionWords(text string) (words, namespaces []string) {
	usesPod := false
	for _, match := range invocation().FindAllStringSubmatch(text, -1) {
		usesPod = usesPod || worksInPod().MatchString(" "+match[2])
	}
	if !usesPod {
		return nil, nil
	}
	for _, word := range podWord().FindAllString(text, -1) {
		if path, isCopy := strings.CutSuffix(word, ":"); isCopy || strings.HasPrefix(word, "po/") || strings.HasPrefix(word, "pod") {
			word = path[strings.LastIndex(path, "/")+1:]
		}
		words = append(words, selectorFlag().ReplaceAllString(word, ""))
	}
	for _, match := range namespaceFlag().FindAllStringSubmatch(text, -1) {
		if strings.ContainsAny(match[1], "$`") {
			return words, nil
		}
		namespaces = append(namespaces, match[1])
	}
	return words, namespaces
}
