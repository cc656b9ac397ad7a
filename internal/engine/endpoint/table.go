package endpoint

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/table"
	"github.com/hawser-k8s/hawser/internal/store"
)

const acceptTable = "application/json;as=Table;v=v1;g=meta.k8s.io"

// tableAnswer is a [metav1.Table] whose rows hold plain objects.
type tableAnswer struct {
	metav1.TypeMeta
	Columns []metav1.TableColumnDefinition `json:"columnDefinitions"`
	Rows    []tableRow                     `json:"rows"`
}

type tableRow struct {
	Cells  []any         `json:"cells"`
	Object object.Object `json:"object,omitempty"`
}

// table builds the Table that kubectl get prints. The columns come from the real server, and so do the rows of objects
// that the preview has not changed.
func (s *Session) table(request *http.Request, target store.ResourceAndRef, found []object.Object) (tableAnswer, error) {
	now := time.Now()
	answer := tableAnswer{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "Table"}, Rows: []tableRow{}}
	servers := s.tableFromServer(request, target)
	answer.Columns = servers.Columns
	cells := func(o object.Object) []any { return table.BuiltinRowCells(o, answer.Columns, now) }
	if crd := s.crdOf(request, target.Resource); crd != nil {
		answer.Columns = table.CustomResourceColumns(crd, target.APIVersion)
		cells = func(o object.Object) []any { return table.CustomResourceRowCells(o, crd, now) }
		servers.Rows = nil
	} else if len(answer.Columns) == 0 {
		answer.Columns = []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}, {Name: "Age", Type: "string"}}
	}
	printed := map[string][]any{}
	for _, row := range servers.Rows {
		printed[row.Object.UID()] = row.Cells
	}
	for _, o := range found {
		row := tableRow{Cells: printed[o.UID()], Object: o}
		if row.Cells == nil || s.store.IsSimulated(o.Ref()) {
			row.Cells = cells(o)
		}
		if request.URL.Query().Get("includeObject") != string(metav1.IncludeObject) {
			row.Object = asAccepted(o, "as=PartialObjectMetadata")
		}
		answer.Rows = append(answer.Rows, row)
	}
	return answer, nil
}

// tableFromServer gets the real server's Table, or an empty Table on any error. It asks for a list even for a single
// object, so that the columns arrive when the object exists only in the preview.
func (s *Session) tableFromServer(request *http.Request, target store.ResourceAndRef) (answer tableAnswer) {
	path, query := request.URL.EscapedPath(), request.URL.Query()
	query.Del("limit")
	query.Del("includeObject")
	if target.Name != "" {
		path = path[:strings.LastIndex(path, "/")]
		query = url.Values{"fieldSelector": {"metadata.name=" + target.Name}}
	}
	body, err := s.store.GetRaw(request.Context(), cluster.Request{Path: path, Query: query, Accept: acceptTable})
	if err != nil || json.Unmarshal(body, &answer) != nil {
		return tableAnswer{}
	}
	return answer
}

// crdOf returns a resource's CRD, or nil if the kind has none or the user may not read it.
func (s *Session) crdOf(request *http.Request, resource object.Resource) object.Object {
	if !strings.Contains(resource.Group(), ".") {
		return nil
	}
	crd, _ := s.store.Get(request.Context(), object.MustBuiltinResource("CustomResourceDefinition"), "", resource.CRDName())
	return crd
}
