package schema

import (
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

func asFloat(value any) (_ float64, isNumber bool) {
	if integer, isInteger := value.(int64); isInteger {
		return float64(integer), true
	}
	number, isNumber := value.(float64)
	return number, isNumber
}

// numericKeyword returns a numeric keyword of the schema, such as "minimum". When the validated value is an integer, the
// server truncates the keyword to an integer too.
func (c CRDSchema) numericKeyword(keyword string, value any) (_ float64, isSet bool) {
	number, isSet := asFloat(c.node[keyword])
	if jsonType(value) == "integer" {
		number = math.Trunc(number)
	}
	return number, isSet
}

// validateBounds validates a number or a length against a pair of schema keywords, such as minLength and maxLength.
func (c CRDSchema) validateBounds(at *field.Path, size any, least, most string) (causes field.ErrorList) {
	actual, _ := asFloat(size)
	if limit, has := c.numericKeyword(least, size); has &&
		(actual < limit || actual == limit && least == "minimum" && c.node.Bool("exclusiveMinimum")) {
		causes = append(causes, field.Invalid(at, size, fmt.Sprintf("its %s is %v", least, c.node[least])))
	}
	if limit, has := c.numericKeyword(most, size); has &&
		(actual > limit || actual == limit && most == "maximum" && c.node.Bool("exclusiveMaximum")) {
		causes = append(causes, field.Invalid(at, size, fmt.Sprintf("its %s is %v", most, c.node[most])))
	}
	return causes
}

func (c CRDSchema) validateMultipleOf(value any, at *field.Path) field.ErrorList {
	const tolerance = 1e-9
	factor, isSet := c.numericKeyword("multipleOf", value)
	number, _ := asFloat(value)
	isMultiple := math.Abs(number/factor-math.Round(number/factor)) <= tolerance*math.Abs(math.Round(number/factor))
	if integer, isInteger := value.(int64); isInteger && factor >= 1 {
		isMultiple = integer%int64(factor) == 0
	}
	switch {
	case !isSet || factor > 0 && isMultiple:
		return nil
	case factor <= 0:
		return field.ErrorList{field.Invalid(at, value, "the server takes no integer if multipleOf is less than 1")}
	}
	return field.ErrorList{field.Invalid(at, value, fmt.Sprintf("should be a multiple of %v", c.node["multipleOf"]))}
}
