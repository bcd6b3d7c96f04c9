package topology

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	maxNameLength = 63
	randomLength  = 5
)

// name returns the name of a part: the one that it has, or else one like that which the controller will give it.
func (e *expansion) name(ctx context.Context, part Part) (string, error) {
	if o := e.made[part]; o != nil {
		return o.Name, nil
	}
	var referred object.Ref
	var naming object.Value
	switch part.Role {
	case InfrastructureCluster:
		referred = e.cluster.InfrastructureRef()
		naming = e.class.Get("spec.infrastructure.naming").Or(e.class.Get("spec.infrastructureNamingStrategy"))
	case ControlPlane:
		referred = e.cluster.ControlPlaneRef()
		naming = e.class.Get("spec.controlPlane.naming").Or(e.class.Get("spec.controlPlane.namingStrategy"))
	case MachinePool:
		definition := e.class.poolClass(e.cluster.TopologyPool(part.Entry).Field("class").Text())
		naming = definition.Field("naming").Or(definition.Field("namingStrategy"))
	case Pool:
	}
	if referred.Name != "" {
		return referred.Name, nil
	}

	random := e.standInForRandom(part)
	name := strings.TrimSuffix(e.cluster.Name+"-"+part.Entry, "-") + "-" + random
	if template := naming.Field("template").Text(); template != "" {
		data := map[string]object.Value{
			"random":      object.Of(random),
			"cluster":     encode(map[string]string{"name": e.cluster.Name}),
			"machinePool": encode(map[string]string{"topologyName": part.Entry}),
		}
		// A name is text, whatever YAML would read it as.
		rendered, err := e.renderer.Render(ctx, "|-\n  "+template, encode(data))
		if name = rendered.Text(); err != nil || name == "" {
			return "", unknownf("the naming template %s of %s gives no name: %w", naming.Field("template"), e.class.Ref, cmp.Or(err, errors.New("it is empty")))
		}
	}
	if len(name) > maxNameLength {
		name = name[:maxNameLength-randomLength] + random
	}
	return name, nil
}

// standInForRandom returns letters that are the same in every expansion of a part, and differ between parts.
func (e *expansion) standInForRandom(part Part) string {
	const letters = "bcdfghjklmnpqrstvwxz"
	sum := sha256.Sum256([]byte(strings.Join([]string{e.cluster.Namespace, e.cluster.Name, part.Entry, strconv.Itoa(int(part.Role))}, "/")))
	for i := range randomLength {
		sum[i] = letters[int(sum[i])%len(letters)]
	}
	return string(sum[:randomLength])
}
