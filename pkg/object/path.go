package object

import (
	"fmt"
	"strconv"
	"strings"
)

// Get returns the value at a path, written as Kubernetes writes field paths:
//
//	spec.networkSpec.subnets[0].name
//	metadata.labels[cluster.x-k8s.io/cluster-name]
//
// A malformed path leads to nothing; CheckPath says why.
func (v Value) Get(path string) Value {
	for path != "" && v.doc != nil {
		step, bracketed, rest, ok := cutStep(path)
		if !ok {
			return Value{}
		}
		if bracketed && v.lead() == '[' {
			i, ok := listIndex(step)
			if !ok {
				return Value{}
			}
			v = v.Index(i)
		} else {
			v = v.Field(step)
		}
		path = rest
	}
	return v
}

// listIndex reads an index as a JSON pointer spells it: no sign, and no leading zero.
func listIndex(step string) (int, bool) {
	if step == "" || !isDigit(step[0]) || (step[0] == '0' && len(step) > 1) {
		return 0, false
	}
	i, err := strconv.Atoi(step)
	return i, err == nil
}

// cutStep splits the first step off a path. The step of "[]" is empty.
func cutStep(path string) (step string, bracketed bool, rest string, ok bool) {
	if path[0] == '[' {
		step, rest, ok = strings.Cut(path[1:], "]")
		bracketed = true
	} else {
		end := 0
		for end < len(path) && path[end] != '.' && path[end] != '[' && path[end] != ']' {
			end++
		}
		step, rest, ok = path[:end], path[end:], end > 0
	}
	if rest == "" || rest[0] == '[' {
		return step, bracketed, rest, ok
	}
	return step, bracketed, rest[1:], ok && rest[0] == '.' && len(rest) > 1 && rest[1] != '['
}

// Steps splits a path into its member names and list indexes. "[]", which some
// callers take to mean every item, gives an empty step.
func Steps(path string) ([]string, error) {
	if path == "" {
		return nil, fmt.Errorf("the path is empty; write it like %s", examplePaths)
	}
	var steps []string
	for rest := path; rest != ""; {
		step, _, after, ok := cutStep(rest)
		if !ok {
			return nil, fmt.Errorf("path %s is malformed at %s; write it like %s", Quote(path), Quote(rest), examplePaths)
		}
		steps, rest = append(steps, step), after
	}
	return steps, nil
}

const examplePaths = "spec.subnets[0].name or metadata.labels[example.com/team]"

// CheckPath reports why a path cannot name exactly one value.
func CheckPath(path string) error {
	steps, err := Steps(path)
	for _, step := range steps {
		if step == "" {
			return fmt.Errorf("path %s has an empty [], but must name one value", Quote(path))
		}
	}
	return err
}
