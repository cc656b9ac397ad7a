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

// PodIdentifiers returns the words by which a script that runs kubectl or oc in a pod may choose that pod, and the namespaces
// that it names. A pod is given by its bare name. There are no namespaces if any of them is computed.
func PodIdentifiers(text string) (words, namespaces []string) {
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
