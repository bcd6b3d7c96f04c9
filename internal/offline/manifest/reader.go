package manifest

import (
	"errors"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/internal/yamlnode"
)

// reader collects the objects and the faults of one file after another.
type reader struct {
	lenient bool
	walker  yamlnode.Walker
	file    string

	documents []Document
	faults    []*Error
	// fatal holds those of the faults that even a lenient reader fails for.
	fatal []*Error
	// duplicates holds the fault of each repeated key, which aliases may lead to many times.
	duplicates map[*yaml.Node]*Error
}

func read(paths []string, stdin io.Reader, lenient bool) (*reader, error) {
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	r := &reader{lenient: lenient, duplicates: map[*yaml.Node]*Error{}}
	if lenient {
		r.walker.OnDuplicate = func(key *yaml.Node, fault *yamlnode.Error) {
			if r.duplicates[key] == nil {
				r.record(fault, false)
				r.duplicates[key] = r.faults[len(r.faults)-1]
			}
		}
	}
	for _, path := range files {
		if r.file = path; path == Stdin {
			r.file = "<stdin>"
		}
		if data, err := readFile(path, stdin); err != nil {
			r.record(yamlnode.Errorf(0, "%s", fileError(path, err).Cause), true)
			r.fatal = append(r.fatal, r.faults[len(r.faults)-1])
		} else if fault := r.readText(data); fault != nil {
			if r.record(fault, true); r.walker.Exhausted() {
				r.fatal = append(r.fatal, r.faults[len(r.faults)-1])
				break
			}
		}
	}
	return r, nil
}

func (r *reader) readText(data []byte) *yamlnode.Error {
	if len(data) > maxFileBytes {
		return yamlnode.Errorf(0, "it is larger than the limit of %d MiB; split it into several files", maxFileBytes>>20)
	}
	roots, fault := yamlnode.Parse(data)
	if fault != nil {
		if !r.lenient {
			return fault
		}
		var faults []*yamlnode.Error
		roots, faults = yamlnode.ParseEach(data)
		if len(faults) == 0 {
			r.record(fault, false)
		}
		for _, fault := range faults {
			r.record(fault, true)
		}
	}
	return r.collectEach(roots, typeMeta{}, yamlnode.Position{})
}

func (r *reader) record(fault *yamlnode.Error, unread bool) {
	r.faults = append(r.faults, &Error{File: r.file, Line: fault.Line, Cause: fault.Cause, Unread: unread})
}

func join(faults []*Error) error {
	errs := make([]error, len(faults))
	for i, fault := range faults {
		errs[i] = fault
	}
	return errors.Join(errs...)
}
