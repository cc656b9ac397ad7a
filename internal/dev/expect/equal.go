package expect

import (
	"encoding/json"
	"reflect"

	"github.com/google/go-cmp/cmp"
)

// Equal compares two values with go-cmp, including their unexported fields, and prints the difference.
//
// Tests often compare decoded JSON with Go literals, such as int64(3) with 3 or []any with []string. So where two values
// differ in type, both are first converted to the types of decoded JSON. Errors are never converted.
func Equal(t T, what string, got, want any) {
	t.Helper()
	if difference := diff(got, want); difference != "" {
		t.Errorf("%s (-want +got):\n%.6000s", what, difference)
	}
}

func diff(got, want any) string {
	differInType := func(a, b any) bool { return reflect.TypeOf(a) != reflect.TypeOf(b) }
	type box struct{ Value any } // The values are boxed, because go-cmp applies no option to a bare nil.
	return cmp.Diff(box{want}, box{got},
		cmp.Exporter(func(reflect.Type) bool { return true }),
		cmp.FilterValues(differInType, cmp.Transformer("json", toJSONType)))
}

// toJSONType converts a value to the type that decoding its JSON would give. It converts only the outermost level of a
// list or a map, so that go-cmp still compares any error inside it as an error.
func toJSONType(value any) any {
	switch value.(type) {
	case nil, error:
		return value
	case []byte, json.Marshaler:
		return throughJSON(value)
	}
	v := reflect.ValueOf(value)
	switch {
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil():
		return nil
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = v.Index(i).Interface()
		}
		return items
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		fields := map[string]any{}
		for key, field := range v.Seq2() {
			fields[key.String()] = field.Interface()
		}
		return fields
	}
	return throughJSON(value)
}

func throughJSON(value any) any {
	var decoded any
	if err := json.Unmarshal([]byte(JSON(value)), &decoded); err != nil {
		return value
	}
	return decoded
}
