// Package asospec works out what CAPZ sends to Azure for a classic pool or control
// plane: the spec of an ASO agent pool or ManagedCluster, with the object's patches applied.
package asospec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// The lists of patches of a classic pool and of a classic control plane.
const (
	PoolPatchesPath         = "spec.asoManagedClustersAgentPoolPatches"
	ControlPlanePatchesPath = "spec.asoManagedClusterPatches"
)

// These limits apply to one object's patches together. The rule aks-limits states them.
const (
	MaxPatches = 100
	// MaxBytes counts the text of the patches and all that their YAML aliases expand to.
	MaxBytes = 64 << 10
)

// Patches is the list of JSON merge patches in a classic pool or control plane, or in a template of one.
type Patches struct {
	// Path is where the list is, or would be. It is "" for any other kind.
	Path string
	// Broken lists the patches on which CAPZ fails. The others are applied without them.
	Broken []Broken
	// OverLimit means that the list is too large to be read, so none of it is applied.
	OverLimit bool

	// sound holds the patches that have something to say of the ASO object's spec.
	sound []patch
}

// Broken is a patch that makes CAPZ stop reconciling.
type Broken struct {
	Path, Text string
	// Cause completes the sentence "the patch ...".
	Cause string
}

type patch struct {
	index int
	spec  object.Value
}

// listPath returns where an object of a classic kind lists its patches, and "" for any other.
func listPath(o *object.Object) string {
	if o == nil {
		return ""
	}
	switch o.Kind {
	case kinds.ClassicPool:
		return PoolPatchesPath
	case kinds.ClassicControlPlane:
		return ControlPlanePatchesPath
	case kinds.ClassicPoolTemplate:
		return "spec.template." + PoolPatchesPath
	case kinds.ClassicControlPlaneTemplate:
		return "spec.template." + ControlPlanePatchesPath
	}
	return ""
}

// PatchesOf reads an object's patches. It allocates nothing for an object that has none.
func PatchesOf(o *object.Object) Patches {
	p := Patches{Path: listPath(o)}
	if p.Path == "" {
		return p
	}
	remaining := budget(MaxBytes)
	for i, item := range o.Get(p.Path).Items() {
		text := item.Text()
		if i == MaxPatches || !remaining.spendOn(text) {
			return Patches{Path: p.Path, OverLimit: true}
		}
		data, cause := toJSON(text)
		if cause != "" {
			p.Broken = append(p.Broken, Broken{p.itemPath(i), text, cause})
			continue
		}
		root, err := object.Parse(data)
		if err != nil {
			// The JSON is valid, so it is nested too deeply.
			return Patches{Path: p.Path, OverLimit: true}
		}
		if root.Type() != object.Map {
			p.Broken = append(p.Broken, Broken{p.itemPath(i), text, "is not an object, as a merge patch must be"})
		} else if spec := root.Field("spec"); written(spec) {
			p.sound = append(p.sound, patch{i, spec})
		}
	}
	// CAPZ decodes only the final result, so a later patch may replace a mistyped spec.
	if last := len(p.sound) - 1; last >= 0 && p.sound[last].spec.Exists() && p.sound[last].spec.Type() != object.Map {
		at := p.itemPath(p.sound[last].index)
		p.Broken = append(p.Broken, Broken{at, o.Get(at).Text(), "has a spec that is not an object"})
		p.sound = p.sound[:last]
	}
	return p
}

func (p Patches) itemPath(i int) string { return p.Path + "[" + strconv.Itoa(i) + "]" }

// written reports whether a member is in a patch, where null is a value that removes.
func written(v object.Value) bool { return v.Raw() != nil }

// Any reports whether there is a patch to apply.
func (p Patches) Any() bool { return len(p.sound) > 0 }

// Known reports whether every patch was read and applies. Otherwise what Azure last got is unknown.
func (p Patches) Known() bool { return len(p.Broken) == 0 && !p.OverLimit }

// Lookup finds the last patch that sets or removes a field, given by its path below the ASO
// object's spec. It returns that patch's value and its path, which is "" if there is no such
// patch. A path into a list stands for the list, since a merge patch replaces a list whole.
func (p Patches) Lookup(field string) (value object.Value, path string) {
	field, _, _ = strings.Cut(field, "[")
	for _, patch := range slices.Backward(p.sound) {
		value = patch.spec
		for name := range strings.SplitSeq(field, ".") {
			if value.Type() != object.Map && written(value) {
				return object.Value{}, p.itemPath(patch.index)
			}
			value = value.Field(name)
		}
		if written(value) {
			return value, p.itemPath(patch.index)
		}
	}
	return object.Value{}, ""
}

// Sets reports whether a patch sets or removes a field.
func (p Patches) Sets(field string) bool {
	_, path := p.Lookup(field)
	return path != ""
}

// Apply returns an ASO object's spec with the patches applied in order.
func (p Patches) Apply(spec object.Value) object.Value {
	layers := []object.Value{spec}
	for _, patch := range p.sound {
		layers = append(layers, patch.spec)
	}
	return merge(layers)
}
