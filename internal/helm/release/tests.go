package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/sdk"
	"github.com/hawser-k8s/hawser/internal/helm/state"
)

// TestFilter selects a release's tests by name, like helm test --filter.
type TestFilter struct{ Only, Except []string }

func (f TestFilter) picks(hook *helm.Hook) bool {
	return slices.Contains(hook.Events, helm.HookTest) && !slices.Contains(f.Except, hook.Name) &&
		(len(f.Only) == 0 || slices.Contains(f.Only, hook.Name))
}

// check fails if the filter names a test that does not exist. Otherwise the task would pass without testing anything.
func (f TestFilter) check(hooks []*helm.Hook) error {
	var names []string
	for _, hook := range hooks {
		if (TestFilter{}).picks(hook) {
			names = append(names, hook.Name)
		}
	}
	for _, name := range f.Only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("it has no test %s; its tests are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	return nil
}

// RunTests runs the release's tests and returns them with their results; see [sdk.Client.RunTests].
func (t *Manager) RunTests(ctx context.Context, filter TestFilter, timeout time.Duration) ([]*helm.Hook, Outcome, error) {
	h, err := t.helm().History(ctx)
	outcome := unchanged(h)
	switch found := state.ClassifyByHistory(h, state.ClassifyOptions{}, time.Now()); {
	case err != nil:
	case found.Status == state.Absent || found.Status == state.Locked:
		err = errors.New(found.Reason)
	default:
		err = filter.check(h.Last().Hooks)
	}
	if err != nil {
		return nil, outcome, t.wrapError(ctx, err)
	}
	if !slices.ContainsFunc(h.Last().Hooks, filter.picks) {
		t.warn(t.String() + " has no tests to run")
		return nil, outcome, nil
	}
	tests, result, err := t.helm().RunTests(ctx, h, filter.picks, sdk.Options{Timeout: timeout})
	outcome.Result = result
	return tests, outcome, t.wrapError(ctx, err)
}
