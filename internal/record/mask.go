package record

import (
	"maps"
	"reflect"
	"slices"
)

// masked returns the event with no secret in it. It changes nothing that the event points to.
func (e Event) masked(mask func(string) string) Event {
	// These parts also note that they were masked, or are cut to size.
	seen, command, plan, values := e.Evidence, e.Command, e.Plan, maps.Clone(e.Values)
	e.Evidence, e.Command, e.Plan.Steps, e.Values = nil, nil, nil, nil
	maskTexts(reflect.ValueOf(&e).Elem(), mask)

	if seen != nil {
		e.Evidence = new(seen.Redact(mask))
	}
	e.Command, e.Plan.Steps = command.Redact(mask), slices.Clone(plan.Steps)
	for i, step := range e.Plan.Steps {
		e.Plan.Steps[i] = step.Mask(mask)
	}
	// A value that holds a secret is dropped: masked, it would be another value.
	maps.DeleteFunc(values, func(_, value string) bool { return mask(value) != value })
	e.Values = values
	return e
}

// maskTexts masks every text within v, so that a new field cannot be forgotten.
// It replaces each pointer, slice and map with a copy before it writes there.
func maskTexts(v reflect.Value, mask func(string) string) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	maskedCopy := func(original reflect.Value) reflect.Value {
		copied := reflect.New(original.Type()).Elem()
		copied.Set(original)
		maskTexts(copied, mask)
		return copied
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(mask(v.String()))
	case reflect.Struct:
		for i := range v.NumField() {
			maskTexts(v.Field(i), mask)
		}
	case reflect.Pointer:
		v.Set(maskedCopy(v.Elem()).Addr())
	case reflect.Slice:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range v.Len() {
			items.Index(i).Set(maskedCopy(v.Index(i)))
		}
		v.Set(items)
	case reflect.Map:
		entries := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(key, maskedCopy(value))
		}
		v.Set(entries)
	}
}
