package store

import (
	"context"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// rbacReads remembers which scopes a Store has asked for, and whether it got an answer.
type rbacReads struct {
	mu       sync.Mutex
	answered map[rbac.Name]bool
}

// readRBAC returns the live roles and bindings around a write, apart from those that the run's journal has already.
// A read that fails is left out, and the report then says that it could not look.
func (s *Store) readRBAC(ctx context.Context, e journal.Entry) []rbac.Listing {
	if s.ListedRBAC == nil {
		return nil
	}
	scopes := e.RBACScopes()
	if len(scopes) == 0 {
		return nil
	}
	s.rbac.mu.Lock()
	defer s.rbac.mu.Unlock()
	listings := s.listNew(ctx, scopes)
	var roles []rbac.Name // Many users may get a role and not list them.
	for _, state := range []object.Object{e.Before, e.Request.Object} {
		if rbac.Concerns(e.Ref) && state.Get("roleRef") != nil {
			roles = append(roles, rbac.Read(e.Ref, state).RoleRef)
		}
	}
	return append(listings, s.listNew(ctx, roles)...)
}

func (s *Store) listNew(ctx context.Context, scopes []rbac.Name) (listings []rbac.Listing) {
	if s.rbac.answered == nil {
		s.rbac.answered = map[rbac.Name]bool{}
	}
	isListed := func(scope rbac.Name) bool {
		return s.rbac.answered[scope] || s.ListedRBAC.Get(s.rbacKey(scope), new(bool))
	}
	scopes = slices.DeleteFunc(scopes, func(scope rbac.Name) bool {
		_, wasAsked := s.rbac.answered[scope]
		if wasAsked || slices.ContainsFunc(rbac.Enclosing(scope), isListed) {
			return true
		}
		s.rbac.answered[scope] = false
		return false
	})
	const atOnce = 4
	answers, _ := parallel.Map(scopes, atOnce, func(scope rbac.Name) (*rbac.Listing, error) { return s.list(ctx, scope), nil })
	for _, listing := range answers {
		if listing != nil {
			s.rbac.answered[listing.Scope] = true
			s.ListedRBAC.Put(s.rbacKey(listing.Scope), true)
			listings = append(listings, *listing)
		}
	}
	return listings
}

func (s *Store) rbacKey(scope rbac.Name) string {
	return "rbac/" + plan.ClusterID(journal.Cluster{UID: s.Cluster.UID, Address: s.Address()}) + "/" + scope.String()
}

// list reads the cluster itself, beneath a preview's writes. It returns nil if it cannot.
func (s *Store) list(ctx context.Context, scope rbac.Name) *rbac.Listing {
	resource, isKind := object.Builtin(rbac.Group+"/v1", scope.Kind)
	if !isKind {
		return nil
	}
	query := cluster.Query{Namespace: scope.Namespace, Name: scope.Name, Quiet: true}
	read := func(o object.Object) rbac.Object { return *rbac.Read(resource.Ref(o.Namespace(), o.Name()), o) }
	found, err := Collect(ctx, &Store{Connection: s.Connection, top: live{Client: s.client}}, resource, query, read)
	if err != nil {
		return nil
	}
	return &rbac.Listing{Scope: scope, Objects: found}
}
