package topology

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// A patch can change the mode if its path is one of these, or a parent of one.
const (
	classicModePointer  = "/spec/template/spec/mode/"
	embeddedModePointer = "/spec/template/spec/resources/0/spec/mode/"
)

var (
	literalMode = regexp.MustCompile(`(?m)(?:^\s*|")mode"?: ?"?(System|User)\b`)
	branching   = regexp.MustCompile(`\{\{-?\s*(if|with|range)\b`)
)

// PoolMode returns the mode of the AKS pools of one class, or "" if it is not known.
// Patched means that the mode was read from the text of a patch, and not from the template.
func (c Class) PoolMode(ctx context.Context, view model.View, poolClass string) (mode string, patched bool, err error) {
	ref := c.PoolTemplate(poolClass)
	if !model.IsPool(MadeKind(ref)) {
		return "", false, nil
	}
	template, err := view.Get(ctx, ref)
	if err != nil || template == nil {
		return "", false, err
	}
	mode = model.Pool{Object: template}.Mode().Text()
	for _, patch := range c.Get("spec.patches").Items() {
		if patch.Field("external").Exists() {
			return "", true, nil
		}
		for _, definition := range patch.Field("definitions").Items() {
			names := definition.Get("selector.matchResources.machinePoolClass.names").Raw()
			wildcard := bytes.Contains(names, []byte("*"))
			if !definition.Get("selector.kind").Is(ref.Kind.Kind) || (!wildcard && !bytes.Contains(names, object.Of(poolClass).Raw())) {
				continue
			}
			for _, operation := range definition.Field("jsonPatches").Items() {
				pointer := operation.Field("path").Text() + "/"
				if !strings.HasPrefix(classicModePointer, pointer) && !strings.HasPrefix(embeddedModePointer, pointer) {
					continue
				}
				text := cmp.Or(operation.Get("valueFrom.template").Text(), string(operation.Field("value").Raw()))
				if strings.HasSuffix(pointer, "/mode/") {
					text = "mode: " + text
				}
				found := literalMode.FindAllStringSubmatch(text, 2)
				if wildcard || patch.Field("enabledIf").Exists() || len(found) != 1 || branching.MatchString(text) {
					return "", true, nil
				}
				mode, patched = found[0][1], true
			}
		}
	}
	return mode, patched, nil
}
