package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/object"
)

// FieldManager is the name under which Hawser's writes appear in managedFields.
const FieldManager = "hawser"

// WriteOptions are the server's options for a write.
type WriteOptions struct {
	DryRun          bool
	FieldManager    string // FieldManager by default
	FieldValidation string // "Strict", "Warn" or "Ignore"; the server's default is "Warn"
	ForceConflicts  bool   // for a server-side apply
	Subresource     string
}

// Create posts a new object.
func (c *Client) Create(ctx context.Context, resource Resource, o object.Object, options WriteOptions) (object.Object, error) {
	if resource.Namespaced && o.Namespace() == "" {
		return nil, resource.namespaceRequired()
	}
	path, err := resource.CollectionPath(o.Namespace())
	if err != nil {
		return nil, err
	}
	return c.write(ctx, resource, o.Ref(), Request{Method: http.MethodPost, Path: path}, o, options)
}

// Replace puts an object in place of the one with its name.
func (c *Client) Replace(ctx context.Context, resource Resource, o object.Object, options WriteOptions) (object.Object, error) {
	return c.write(ctx, resource, o.Ref(), Request{Method: http.MethodPut}, o, options)
}

// Patch sends a patch, which is any value that encodes as JSON.
func (c *Client) Patch(ctx context.Context, resource Resource, ref object.Ref, patchType types.PatchType, patch any, options WriteOptions) (object.Object, error) {
	return c.write(ctx, resource, ref, Request{Method: http.MethodPatch, ContentType: string(patchType)}, patch, options)
}

// Delete deletes one object, and returns the object or the Status that the server answers with.
func (c *Client) Delete(ctx context.Context, resource Resource, ref object.Ref, options metav1.DeleteOptions, dryRun bool) (object.Object, error) {
	if dryRun {
		// With a body, the server ignores the query's dryRun.
		options.DryRun = []string{metav1.DryRunAll}
	}
	options.APIVersion, options.Kind = "v1", "DeleteOptions"
	return c.write(ctx, resource, ref, Request{Method: http.MethodDelete}, options, WriteOptions{DryRun: dryRun})
}

func (c *Client) write(ctx context.Context, resource Resource, ref object.Ref, request Request, body any, options WriteOptions) (object.Object, error) {
	var err error
	if request.Path == "" {
		if request.Path, err = resource.Path(ref.Namespace, ref.Name); err != nil {
			return nil, err
		}
	}
	if options.Subresource != "" {
		request.Path += "/" + options.Subresource
	}
	if request.Body, err = json.Marshal(body); err != nil {
		return nil, err
	}
	if request.ContentType == string(types.ApplyPatchType) {
		request.Body = safeForYAML(request.Body)
	}
	request.About, request.DryRun, request.Query = ref.String(), options.DryRun, url.Values{}
	if request.Method != http.MethodDelete {
		request.Query.Set("fieldManager", cmp.Or(options.FieldManager, FieldManager))
	}
	if options.DryRun {
		request.Query.Set("dryRun", metav1.DryRunAll)
	}
	if options.FieldValidation != "" {
		request.Query.Set("fieldValidation", options.FieldValidation)
	}
	if options.ForceConflicts {
		request.Query.Set("force", "true")
	}
	return c.object(ctx, resource, request)
}

// safeForYAML escapes the characters that JSON allows in a string and YAML, as which the server
// reads an apply, refuses or folds.
func safeForYAML(encoded []byte) []byte {
	unsafe := func(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff }
	if !bytes.ContainsFunc(encoded, unsafe) {
		return encoded
	}
	var safe []byte
	for _, r := range string(encoded) {
		if unsafe(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}
