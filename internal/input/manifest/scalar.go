package manifest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/big"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// These patterns match the unquoted scalars that both PyYAML and kubectl parse as numbers.
var (
	integerForm = lazy.Regexp(`^[-+]?(0b[01_]+|0[0-7_]+|0|[1-9][0-9_]*|0x[0-9a-fA-F_]+)$`)
	floatForm   = lazy.Regexp(`^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$`)
)

var errUnknownTag = errors.New("a value starts with !, which YAML reads as a tag; put it in quotes")

func parseScalar(node *yaml.Node) (any, error) {
	if node.Style == 0 {
		return parsePlainScalar(node.Value)
	}
	if node.Style&yaml.TaggedStyle == 0 {
		return node.Value, nil
	}
	switch node.Tag {
	case "!!str", "!!timestamp", "!!value", "!unsafe":
		return node.Value, nil
	case "!!null", "!!bool", "!!int", "!!float":
		return parsePlainScalar(node.Value)
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), ""))
		return string(decoded), err
	case jsonNumber:
		return object.ParseNumber(json.Number(node.Value)), nil
	case "!vault":
		return nil, errors.New("a !vault value can only be opened by Ansible; put it in a variable and use the template option")
	}
	return nil, errUnknownTag
}

// parsePlainScalar converts an unquoted YAML scalar to null, a boolean, a number or a string. If PyYAML and kubectl
// disagree about a value (y, n, =, dates, 1e3, 0o17, 1:30), it stays a string.
func parsePlainScalar(s string) (any, error) {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return nil, nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, nil
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, nil
	}
	if !strings.ContainsRune("0123456789+-.", rune(s[0])) {
		return s, nil
	}
	digits := strings.ReplaceAll(s, "_", "")
	if integerForm().MatchString(s) {
		if n, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return n, nil
		}
		const mostDigits = 400 // A longer number overflows float64, and kubectl keeps it as a string too.
		if len(digits) < mostDigits {
			if n, ok := new(big.Int).SetString(digits, 0); ok {
				return json.Number(n.String()), nil
			}
		}
	} else if floatForm().MatchString(s) {
		if f, err := strconv.ParseFloat(digits, 64); err == nil {
			return f, nil
		}
	}
	switch strings.TrimLeft(s, "+-") {
	case ".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN":
		return nil, errors.New("this is a number that JSON cannot hold; put it in quotes")
	}
	return s, nil
}
