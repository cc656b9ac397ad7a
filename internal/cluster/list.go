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

// Page is one part of a list.
type Page[T any] struct {
	Items     []T
	Continue  string // "" on the last page
	Remaining int64  // after this page, if the server says
	Bytes     int
}

// Cursor says which page to read.
type Cursor struct {
	Limit int // 0 is everything
	Token string
}

// Page reads one page. Every item has its kind and apiVersion.
func (c *Client) Page(ctx context.Context, resource object.Resource, query Query, cursor Cursor) (Page[object.Object], error) {
	page, err := readPage[object.Object](ctx, c, resource, query, cursor)
	for _, item := range page.Items {
		complete(item, resource, query)
	}
	return page, err
}

// complete also cuts an object down where a proxy has ignored the Accept header.
func complete(item object.Object, resource object.Resource, query Query) {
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

// RawPage is Page without the cost of decoding the items.
func (c *Client) RawPage(ctx context.Context, resource object.Resource, query Query, cursor Cursor) (Page[json.RawMessage], error) {
	page, err := readPage[json.RawMessage](ctx, c, resource, query, cursor)
	opening := fmt.Appendf(nil, `{"apiVersion":%s,"kind":%s,`, object.Canonical(resource.APIVersion), object.Canonical(resource.Kind))
	for i, item := range page.Items {
		rest, isMapping := bytes.CutPrefix(item, []byte("{"))
		isEmpty := bytes.HasPrefix(bytes.TrimSpace(rest), []byte("}"))
		if isMapping && !isEmpty && !bytes.HasPrefix(rest, []byte(`"apiVersion"`)) {
			page.Items[i] = append(slices.Clip(opening), rest...) // If the item has these keys too, its own win.
		}
	}
	return page, err
}

func readPage[T any](ctx context.Context, c *Client, resource object.Resource, query Query, cursor Cursor) (Page[T], error) {
	path, err := collectionPath(resource, query.Namespace)
	if err != nil {
		return Page[T]{}, err
	}
	request := Request{Path: path, Query: query.values(), quiet: query.Quiet, once: query.Once}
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
		return Page[T]{}, c.notKubernetes(err)
	}
	if list.Items == nil && !strings.HasSuffix(list.Kind, "List") {
		return Page[T]{}, c.notKubernetes(errors.New("its answer is not a list"))
	}
	page := Page[T]{Items: list.Items, Continue: list.Metadata.Continue, Bytes: len(body)}
	if remaining := list.Metadata.RemainingItemCount; remaining != nil {
		page.Remaining = *remaining
	}
	// An Ansible operator's cache sends everything at once, with a token that leads nowhere.
	if page.Continue == "continue-not-supported" {
		page.Continue = ""
	}
	return page, nil
}

// ReadPages reads a whole list, and converts each item as its page arrives.
func ReadPages[In, Out any](read func(Cursor) (Page[In], error), convert func(In) Out) ([]Out, error) {
	// The server counts what is left for each page, so pages of small objects grow after the first.
	const firstPage, longestPage, bytesInAPage = 500, 5000, 4 << 20
	all := []Out{}
	for cursor := (Cursor{Limit: firstPage}); ; {
		page, err := read(cursor)
		if cursor.Token != "" && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) {
			// Start again in one piece, which needs no token that could expire.
			all = all[:0]
			cursor = Cursor{}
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
		cursor = Cursor{Limit: min(max(fitting, firstPage), longestPage), Token: page.Continue}
	}
}
