package option

// ValidateAndConvert validates the declared keys of a map, and converts each to its declared type in place. Unlike
// Parse, it allows undeclared keys.
func (s *Set) ValidateAndConvert(fields map[string]any) error {
	s.gather(&parser{}, fields)
	if err := s.checkPresence(); err != nil {
		return err
	}
	for _, o := range s.Options {
		value := fields[o.Name]
		if value == nil {
			continue
		}
		if err := o.store(value, &parser{}); err != nil {
			return err
		}
		switch o.Type { // The call of store above has shown that the conversion succeeds.
		case "str":
			fields[o.Name], _ = toString(value)
		case "bool":
			fields[o.Name], _ = toBool(value)
		case "dict":
			fields[o.Name], _ = toMap(value)
		}
	}
	return nil
}
