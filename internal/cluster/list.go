package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Page is one page of a paginated list.
type Page[T any] struct {
	Items     []T
	Continue  string // the token for the next page, or "" on the last page
	Remaining int64  // the number of items after this page, if the server reports it
	Bytes     int
}

// PageCursor selects a page of a paginated list.
type PageCursor struct {
	Limit int // the page size; 0 asks for all items
	Token string
}

// Page reads one page of a list, and sets kind and apiVersion on every item.
func (c *Client) Page(ctx context.Context, resource object.Resource, query Query, cursor PageCursor) (Page[object.Object], error) {
	page, err := readPage[object.Object](ctx, c, resource, query, cursor)
	for _, item := range page.Items {
		normaliseItem(item, resource, query)
	}
	return page, err
}

// normaliseItem sets the kind and apiVersion, which the server omits from list items. If only metadata was asked for, it
// drops the other fields instead, because a proxy may have ignored the Accept header.
func normaliseItem(item object.Object, resource object.Resource, query Query) {
	switch {
	case item == nil:
	case query.MetadataOnly:
		metadata := item.MetadataOnly()
		clear(item)
		maps.Copy(item, metadata)
	case item.Kind() == "":
		item["apiVersion"] = resource.APIVersion
		item["kind"] = resource.Kind
	}
}

// RawJSONPage is like Page, but leaves the items as raw JSON to save the cost of decoding them.
func (c *Client) RawJSONPage(ctx context.Context, resource object.Resource, query Query, cursor PageCursor) (Page[json.RawMessage], error) {
	page, err := readPage[json.RawMessage](ctx, c, resource, query, cursor)
	opening := fmt.Appendf(nil, `{"apiVersion":%s,"kind":%s,`, object.CanonicalJSON(resource.APIVersion),
		object.CanonicalJSON(resource.Kind))
	for i, item := range page.Items {
		rest, isMapping := bytes.CutPrefix(item, []byte("{"))
		isEmpty := bytes.HasPrefix(bytes.TrimSpace(rest), []byte("}"))
		if isMapping && !isEmpty && !bytes.HasPrefix(rest, []byte(`"apiVersion"`)) {
			// If the item has these keys too, its values win, because they come later.
			page.Items[i] = append(slices.Clip(opening), rest...)
		}
	}
	return page, err
}

func readPage[T any](ctx context.Context, c *Client, resource object.Resource, query Query, cursor PageCursor) (Page[T], error) {
	path, err := collectionPath(resource, query.Namespace)
	if err != nil {
		return Page[T]{}, err
	}
	request := Request{Path: path, Query: query.values(), dropWarnings: query.DropWarnings, noRetry: query.NoRetry}
	if cursor.Limit > 0 {
		request.Query.Set("limit", strconv.Itoa(cursor.Limit))
	}
	if cursor.Token != "" {
		request.Query.Set("continue", cursor.Token)
	}
	if query.MetadataOnly {
		request.Accept = acceptMetaList
	}
	body, err := c.Do(ctx, request)
	if err != nil {
		return Page[T]{}, c.explainNotFound(ctx, resource, "", request, err)
	}
	var list struct {
		Kind     string          `json:"kind"`
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []T             `json:"items"`
	}
	if err := kjson.Unmarshal(body, &list); err != nil {
		return Page[T]{}, c.notKubernetesError(err)
	}
	if list.Items == nil && !strings.HasSuffix(list.Kind, "List") {
		return Page[T]{}, c.notKubernetesError(errors.New("its answer is not a list"))
	}
	page := Page[T]{Items: list.Items, Continue: list.Metadata.Continue, Bytes: len(body)}
	if remaining := list.Metadata.RemainingItemCount; remaining != nil {
		page.Remaining = *remaining
	}
	// An Ansible operator's cache returns the whole list at once, with this placeholder instead of a real token.
	if page.Continue == "continue-not-supported" {
		page.Continue = ""
	}
	return page, nil
}

// ReadPages reads every page of a list, and converts each item as its page arrives.
func ReadPages[In, Out any](read func(PageCursor) (Page[In], error), convert func(In) Out) ([]Out, error) {
	// Each page costs the server a count of the remaining items, so small objects are fetched in larger pages after the
	// first.
	const firstPage, longestPage, bytesInAPage = 500, 5000, 4 << 20
	all := []Out{}
	for cursor := (PageCursor{Limit: firstPage}); ; {
		page, err := read(cursor)
		if cursor.Token != "" && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) {
			// The continue token has expired. Read the list again without pagination, which needs no token.
			all = all[:0]
			cursor = PageCursor{}
			continue
		} else if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			all = append(all, convert(item))
		}
		if page.Continue == "" {
			return all, nil
		}
		fitting := len(page.Items) * bytesInAPage / page.Bytes
		cursor = PageCursor{Limit: min(max(fitting, firstPage), longestPage), Token: page.Continue}
	}
}
