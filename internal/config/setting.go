package config

import (
	"reflect"
	"strings"
)

// Setting is a struct field that the configuration can set.
type Setting struct {
	reflect.StructField
	// Key is its name in the file.
	Key string
}

// enum returns the values that the setting, or each of its items, is limited to, if it is.
func (s Setting) enum() []string {
	if values := s.Tag.Get("enum"); values != "" {
		return strings.Split(values, ",")
	}
	return nil
}

// Settings lists the fields of a struct, or of a pointer to one, that have JSON names.
func Settings(t reflect.Type) []Setting {
	if t = indirect(t); t.Kind() != reflect.Struct {
		return nil
	}
	var settings []Setting
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && key != "" && key != "-" {
			settings = append(settings, Setting{field, key})
		}
	}
	return settings
}

func fieldNames(t reflect.Type) []string {
	var names []string
	for _, setting := range Settings(t) {
		names = append(names, setting.Key)
	}
	return names
}
