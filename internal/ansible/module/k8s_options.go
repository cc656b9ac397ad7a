package module

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/store"
)

// completeOptions converts the k8s module's options into the engine's, and rejects combinations that conflict.
func (m *k8s) completeOptions(t *task.Task) error {
	o := &m.options
	o.State = reconcile.DesiredState(m.state)
	o.Warn = t.Warn
	o.Concurrency = int(m.concurrency)
	if err := m.parseWaitFor(); err != nil {
		return err
	}
	m.enabled = m.enabled || m.waitTogether
	o.Wait = m.settings()
	if m.waitTogether {
		o.Wait.Together = true
	}
	o.CRDTimeout = time.Duration(m.timeout) * time.Second
	if o.ServerSide != nil && !o.Apply {
		t.Warn("server_side_apply is ignored without apply: true")
	}
	if o.State == reconcile.Absent && m.deleteOptions != nil {
		o.Delete = m.deleteOptions.forServer()
	}
	if err := t.DisplaySettings.Configure(m.hiddenFields, m.showSecrets); err != nil {
		return fmt.Errorf("hidden_fields: %w", err)
	}
	o.Hidden = t.DisplaySettings.HiddenFields
	switch {
	case m.concurrency < 1:
		return fmt.Errorf("concurrency must be 1 or more, got: %d", m.concurrency)
	case o.TakeOwnership && !o.Apply && o.State != reconcile.Absent:
		return errors.New("take_ownership needs apply: true")
	case m.field != nil && o.State == reconcile.Absent:
		return errors.New("wait_for cannot be used with state: absent; wait: true waits until the objects are gone")
	case o.Subresource != "" && (o.Apply || o.Force || o.Recreate || m.prune || o.State == reconcile.Absent):
		return errors.New("subresource is always patched, so it cannot be used with apply, force, recreate, prune or state: absent")
	case o.Recreate && o.State == reconcile.Patched:
		return errors.New("recreate cannot be used with state: patched, whose definition is not a whole object")
	}
	return m.completePruning(t)
}

func (m *k8s) completePruning(t *task.Task) error {
	switch {
	case !m.prune && m.set.Name != "":
		t.Warn("set_name is ignored without prune: true")
	case !m.prune:
	case m.set.Name == "":
		return errors.New("prune is True but all of the following are missing: set_name")
	case t.Options.WasGiven("label_selectors"):
		return errors.New("prune cannot be used with label_selectors: it would delete the objects that they filter out")
	case t.Caller.Loop && t.Caller.FixedSetName:
		return fmt.Errorf("prune cannot be used in a loop that reuses the set name %s: each item would delete the others' objects; "+
			"give all the objects to one task, or each item its own set_name", m.set.Name)
	}
	m.set.Owner = fmt.Sprintf("the task %q on %s", t.Caller.Task, t.Caller.Host)
	m.set.UsedSets = t.Caller.UsedSets
	if t.Caller.Loop {
		m.set.Owner += " (in a loop)"
	}
	return nil
}

func (m *k8s) checkValidation(ctx context.Context, t *task.Task, client *store.Store) {
	switch {
	case m.validate == nil:
		return
	case !m.validate.strict:
		m.options.FieldValidation = metav1.FieldValidationIgnore
	case m.validate.failOnError:
		m.options.FieldValidation = metav1.FieldValidationStrict
	}
	if m.validate.version != "" {
		t.Warn("validate.version is not used: the server validates against its own version")
	}
	info, _ := client.ServerVersion(ctx)
	if server, err := version.ParseGeneric(info.String("gitVersion")); err == nil && m.validate.strict &&
		server.LessThan(version.MajorMinor(1, 25)) {
		t.Warnf("validate cannot find unknown fields on Kubernetes %s; that needs 1.25 or newer", server)
	}
}

func (d *deleteOptions) forServer() metav1.DeleteOptions {
	options := metav1.DeleteOptions{GracePeriodSeconds: d.gracePeriod}
	if d.propagation != "" {
		options.PropagationPolicy = new(metav1.DeletionPropagation(d.propagation))
	}
	if p := d.preconditions; p != nil && *p != (preconditions{}) {
		options.Preconditions = &metav1.Preconditions{}
		if p.uid != "" {
			options.Preconditions.UID = new(types.UID(p.uid))
		}
		if p.resourceVersion != "" {
			options.Preconditions.ResourceVersion = &p.resourceVersion
		}
	}
	return options
}
