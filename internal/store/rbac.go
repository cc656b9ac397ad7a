package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// rbacReads records which RBAC lists a Store has requested, and whether each request succeeded.
type rbacReads struct {
	mu       sync.Mutex
	answered map[rbac.Ref]bool
}

// readRBAC lists the live roles and bindings that the report needs in order to say whose rights a write changes. It
// skips those that the run has already listed. A list that fails is left out, and the report then says that it could
// not check.
func (s *Store) readRBAC(ctx context.Context, e journal.Entry) []rbac.ListResult {
	if s.ListedRBAC == nil {
		return nil
	}
	scopes := e.RBACScopesToList()
	if len(scopes) == 0 {
		return nil
	}
	s.rbac.mu.Lock()
	defer s.rbac.mu.Unlock()
	listings := s.listNew(ctx, scopes)
	var roles []rbac.Ref // Many users may get a role by name but may not list roles, so a binding's role is also read by name.
	for _, state := range []object.Object{e.Before, e.Request.Object} {
		if rbac.IsRoleOrBinding(e.Ref) && state.Get("roleRef") != nil {
			roles = append(roles, rbac.FromObject(e.Ref, state).RoleRef)
		}
	}
	return append(listings, s.listNew(ctx, roles)...)
}

func (s *Store) listNew(ctx context.Context, scopes []rbac.Ref) (listings []rbac.ListResult) {
	if s.rbac.answered == nil {
		s.rbac.answered = map[rbac.Ref]bool{}
	}
	isListed := func(scope rbac.Ref) (answered bool) {
		return s.rbac.answered[scope] || s.ListedRBAC.Get(s.rbacKey(scope), &answered) && answered
	}
	scopes = slices.DeleteFunc(scopes, func(scope rbac.Ref) bool {
		_, wasAsked := s.rbac.answered[scope]
		if wasAsked || s.ListedRBAC.Get(s.rbacKey(scope), new(bool)) || slices.ContainsFunc(rbac.EnclosingScopes(scope), isListed) {
			return true
		}
		s.rbac.answered[scope] = false
		return false
	})
	const atOnce = 4
	type answer struct {
		listing rbac.ListResult
		err     error
	}
	answers, _ := parallel.Map(scopes, atOnce, func(scope rbac.Ref) (answer, error) {
		found, err := s.list(ctx, scope)
		return answer{rbac.ListResult{Scope: scope, Objects: found}, err}, nil
	})
	for _, a := range answers {
		if s.rbac.answered[a.listing.Scope] = a.err == nil; a.err == nil {
			listings = append(listings, a.listing)
		}
		// A forbidden list is tried again, because a later task may have other credentials. Other failures are
		// remembered, so that later tasks do not wait for a faulty server again.
		if !apierrors.IsForbidden(a.err) {
			s.ListedRBAC.Put(s.rbacKey(a.listing.Scope), a.err == nil)
		}
	}
	return listings
}

func (s *Store) rbacKey(scope rbac.Ref) string {
	return "rbac/" + cmp.Or(s.server.UID, s.server.URL+" "+s.server.Authority) + "/" + scope.String()
}

// list reads roles or bindings from the real cluster, ignoring previewed writes. Its timeout is short because a write
// is waiting for it.
func (s *Store) list(ctx context.Context, scope rbac.Ref) ([]rbac.RoleOrBinding, error) {
	const patience = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	resource, isKind := object.BuiltinResource(rbac.APIGroup+"/v1", scope.Kind)
	if !isKind {
		return nil, fmt.Errorf("%s is no kind of role", scope.Kind)
	}
	query := cluster.Query{Namespace: scope.Namespace, Name: scope.Name, DropWarnings: true, NoRetry: true}
	read := func(o object.Object) rbac.RoleOrBinding {
		return *rbac.FromObject(resource.RefTo(o.Namespace(), o.Name()), o)
	}
	return FindAndConvert(ctx, &Store{Connection: s.Connection, top: live{Client: s.client}}, resource, query, read)
}
