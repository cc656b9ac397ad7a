package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hawser-k8s/hawser/internal/object"
)

// The server counts what is left for each page, so pages of small objects grow after the first.
const (
	firstPage, longestPage = 500, 5000
	bytesInAPage           = 4 << 20
)

// Page is one part of a list.
type Page[T any] struct {
	Items     []T
	Continue  string // "" on the last page
	Remaining int64  // after this page, if the server says

	bytes int
}

// ListPage reads one page. Every item has its kind and apiVersion.
func (c *Client) ListPage(ctx context.Context, resource Resource, query Query, limit int, token string) (Page[object.Object], error) {
	page, err := readPage[object.Object](ctx, c, resource, query, limit, token)
	for _, item := range page.Items {
		complete(item, resource)
	}
	return page, err
}

func complete(item object.Object, resource Resource) {
	if item != nil && item.Kind() == "" {
		item["apiVersion"], item["kind"] = resource.APIVersion, resource.Kind
	}
}

func readPage[T any](ctx context.Context, c *Client, resource Resource, query Query, limit int, token string) (Page[T], error) {
	path, err := resource.CollectionPath(query.Namespace)
	if err != nil {
		return Page[T]{}, err
	}
	request := Request{Path: path, Query: query.values()}
	if limit > 0 {
		request.Query.Set("limit", strconv.Itoa(limit))
	}
	if token != "" {
		request.Query.Set("continue", token)
	}
	if query.MetadataOnly {
		request.Accept = acceptMetaList
	}
	body, err := c.about(ctx, resource, request)
	if err != nil {
		return Page[T]{}, err
	}
	var list *struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []T             `json:"items"`
	}
	if err := kjson.Unmarshal(body, &list); err != nil || list == nil {
		return Page[T]{}, c.notKubernetes(err)
	}
	page := Page[T]{Items: list.Items, Continue: list.Metadata.Continue, bytes: len(body)}
	if remaining := list.Metadata.RemainingItemCount; remaining != nil {
		page.Remaining = *remaining
	}
	// An Ansible operator's cache sends everything at once, with a token that leads nowhere.
	if page.Continue == "continue-not-supported" {
		page.Continue = ""
	}
	return page, nil
}

// Find returns what a query selects: the named object, if it exists, or every match.
func (c *Client) Find(ctx context.Context, resource Resource, query Query) ([]object.Object, error) {
	return Collect(ctx, c, resource, query, func(o object.Object) object.Object { return o })
}

// Collect is Find with each object converted as its page arrives, so that a long list need not be
// held in decoded form.
func Collect[T any](ctx context.Context, c *Client, resource Resource, query Query, convert func(object.Object) T) ([]T, error) {
	finish := func(o object.Object) T {
		if complete(o, resource); query.MetadataOnly { // also where a proxy ignored the Accept header
			o = Metadata(o)
		}
		return convert(o)
	}
	if query.Name == "" {
		return readAll(ctx, c, resource, query, finish)
	}
	found, err := c.get(ctx, resource, query)
	if found == nil {
		return []T{}, err
	}
	return []T{finish(found)}, nil
}

// ListJSON returns every match, with its kind and apiVersion, and without the cost of decoding it.
func (c *Client) ListJSON(ctx context.Context, resource Resource, query Query) ([]json.RawMessage, error) {
	opening := fmt.Appendf(nil, `{"apiVersion":%s,"kind":%s,`, object.Canonical(resource.APIVersion), object.Canonical(resource.Kind))
	return readAll(ctx, c, resource, query, func(item json.RawMessage) json.RawMessage {
		rest, isMapping := bytes.CutPrefix(item, []byte("{"))
		if !isMapping || bytes.HasPrefix(rest, []byte(`"apiVersion"`)) || bytes.HasPrefix(bytes.TrimSpace(rest), []byte("}")) {
			return item
		}
		return append(slices.Clip(opening), rest...) // If the item has these keys too, its own win.
	})
}

func readAll[In, Out any](ctx context.Context, c *Client, resource Resource, query Query, convert func(In) Out) ([]Out, error) {
	all := []Out{}
	for limit, token := firstPage, ""; ; {
		page, err := readPage[In](ctx, c, resource, query, limit, token)
		if token != "" && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) {
			// Start again in one piece, which needs no token that could expire.
			all, limit, token = all[:0], 0, ""
			continue
		} else if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			all = append(all, convert(item))
		}
		if token = page.Continue; token == "" {
			return all, nil
		}
		limit = min(max(len(page.Items)*bytesInAPage/page.bytes, firstPage), longestPage)
	}
}
