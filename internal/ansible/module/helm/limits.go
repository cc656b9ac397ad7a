package helm

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/release"
)

// limits holds the timeout and history options that the helm and helm_rollback modules share.
type limits struct {
	timeout, waitTimeout, recoverAfter string
	historyMax                         *int64
}

func (l *limits) declare(s *option.Set) {
	s.StringVar(&l.timeout, "timeout", "How long each wait and each hook may take, such as `90s` or `10m`. The default is `5m`.")
	s.StringVar(&l.recoverAfter, "recover_pending_after",
		"How long a revision may be pending, such as `30m`, before it counts as left by a killed run. "+
			"It is then marked as failed, and the task goes on. Choose more than any run takes.")
	s.OptionalIntVar(&l.historyMax, "history_max", "How many revisions to keep; 0 keeps all. The default is `HELM_MAX_HISTORY`, or 10.")
	s.StringVar(&l.waitTimeout, "wait_timeout", "The older name of `timeout`.")
}

func (l *limits) applyTo(spec *release.Spec, home *home.Home) (err error) {
	spec.HistoryMax = home.Settings.MaxHistory
	if l.historyMax != nil {
		spec.HistoryMax = int(*l.historyMax)
	}
	if spec.Timeout, err = timeout(cmp.Or(l.timeout, l.waitTimeout)); err != nil {
		return err
	}
	if l.recoverAfter == "" {
		return nil
	}
	if spec.RecoverPendingAfter, err = duration("recover_pending_after", l.recoverAfter); err == nil && spec.RecoverPendingAfter == 0 {
		err = errors.New("recover_pending_after is 0, which would fail a run that is under way; give more than any run takes")
	}
	return err
}

// timeout parses the timeout option. As in Helm 3, the default is five minutes and 0 means no limit.
func timeout(text string) (time.Duration, error) {
	parsed, err := duration("timeout", cmp.Or(text, "5m"))
	return cmp.Or(parsed, 365*24*time.Hour), err
}

// duration parses a duration such as 90s. A bare number means seconds.
func duration(name, text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return 0, fmt.Errorf("%s is %q; write it like 90s or 10m", name, text)
	}
	return parsed, nil
}
