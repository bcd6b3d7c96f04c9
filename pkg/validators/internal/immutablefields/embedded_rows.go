package immutablefields

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// grade is how sure it is that a change will be refused.
type grade struct {
	name string
	// hard denies, if the resource exists in Azure. The other grades warn.
	hard bool
	// why completes the problem.
	why string
}

var (
	hard     = grade{name: "denied", hard: true, why: "Azure refuses that after creation"}
	byASO    = grade{name: "denied", hard: true, why: "ASO refuses that once the Azure resource exists"}
	changing = grade{name: "warned about, since only preview APIs allow it", why: "Azure allows that only in preview"}
	advisory = grade{name: "warned about", why: "Azure is not known to allow that after creation"}
)

// comparison is what comparing two values of an embedded resource shows.
type comparison int

const (
	same comparison = iota
	// unclear is a change that may mean nothing. It draws a warning at most.
	unclear
	different
)

// embeddedRow is one guarded field of an embedded ASO object.
type embeddedRow struct {
	// path is below the entry's spec, and older is its spelling in early API versions.
	path, older string
	grade       grade
	// compare is given two values that are not the same JSON.
	compare func(v sides) comparison
	// applies, if set, is given both specs and limits the row to some updates.
	applies func(spec sides) bool
	// adding marks a row that has something to say of a field that was left out before.
	adding bool
	// block names the field's parent if removing that, which leaves it all to Azure, is unclear.
	block string
	// note says for the manual what is refused, if that is not any change.
	note string
}

// embeddedTable is the guarded fields of one ASO kind, besides its Azure name.
type embeddedTable struct {
	kind schema.GroupKind
	// host is the kind whose status tells whether the resource exists in Azure.
	host schema.GroupKind
	// remedy is the way to get the new value.
	remedy string
	rows   []embeddedRow
}

const (
	pluginPath     = "networkProfile.networkPlugin"
	pluginModePath = "networkProfile.networkPluginMode"
)

var owner = embeddedRow{path: "owner", grade: byASO, compare: references}

var embeddedTables = []embeddedTable{
	{kind: kinds.AgentPool, host: kinds.ASOPool, remedy: newPool, rows: slices.Concat(
		[]embeddedRow{owner},
		graded(hard, plain, "osType", "osDiskType", "osDiskSizeGB", "maxPods", "scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice",
			"enableEncryptionAtHost", "enableUltraSSD", "enableNodePublicIP", "gpuInstanceProfile", "gpuProfile.driver"),
		[]embeddedRow{
			{path: "hostGroupReference", grade: hard, compare: references},
			{path: "nodePublicIPPrefixReference", older: "nodePublicIPPrefixIDReference", grade: hard, compare: references},
			{path: "vmSize", grade: changing, compare: plain},
			{path: "availabilityZones", grade: changing, compare: zones},
			{path: "capacityReservationGroupReference", grade: changing, compare: references},
			{path: "vnetSubnetReference", older: "vnetSubnetIDReference", grade: advisory, compare: references},
			{path: "podSubnetReference", older: "podSubnetIDReference", grade: advisory, compare: references},
			{path: "proximityPlacementGroupReference", older: "proximityPlacementGroupID", grade: advisory, compare: references},
		},
		graded(advisory, plain, "kubeletConfig", "linuxOSConfig", "kubeletDiskType", "workloadRuntime", "type"),
	)},
	{kind: kinds.ManagedCluster, host: kinds.ASOControlPlane, remedy: newCluster, rows: slices.Concat(
		[]embeddedRow{owner, {path: "location", grade: hard, compare: locations}},
		graded(hard, plain, "dnsPrefix", "fqdnSubdomain", "nodeResourceGroup", "windowsProfile.adminUsername"),
		[]embeddedRow{
			{path: "diskEncryptionSetReference", grade: hard, compare: added, adding: true, note: "adding it"},
			{path: "oidcIssuerProfile.enabled", grade: hard, compare: turnedOff, note: "turning it off"},
			{path: "aadProfile.managed", grade: hard, compare: turnedOff, note: "turning it off"},
			{path: "apiServerAccessProfile.enableVnetIntegration", grade: hard, compare: turnedOff, note: "turning it off"},
			{path: pluginModePath, grade: hard, compare: leftOverlay, block: "networkProfile", note: "leaving or removing `overlay`"},
			{path: "networkProfile.podCidr", grade: advisory, compare: notWidened, applies: keepsPodNetwork,
				note: "a change other than widening it, while the pods use it and the network plugin stays,"},
		},
		graded(advisory, plain, "networkProfile.serviceCidr", "networkProfile.dnsServiceIP", "enableRBAC", "linuxProfile.adminUsername"),
	)},
	{kind: kinds.ResourceGroup, host: kinds.ASOCluster, remedy: newCluster, rows: []embeddedRow{
		{path: "location", grade: hard, compare: locations},
	}},
}

// otherEmbedded guards every other ASO kind. It has no host, so it only warns.
var otherEmbedded = embeddedTable{remedy: "add an entry under a new name for the new resource", rows: []embeddedRow{
	owner, {path: "location", grade: hard, compare: locations},
}}

func graded(g grade, compare func(sides) comparison, paths ...string) []embeddedRow {
	rows := make([]embeddedRow, len(paths))
	for i, path := range paths {
		rows[i] = embeddedRow{path: path, grade: g, compare: compare}
	}
	return rows
}

func sameIf(equal bool) comparison {
	if equal {
		return same
	}
	return different
}

// bothGiven reports whether there are two values to compare. Azure fills in what is
// left out or given as 0 or "", and a value of the wrong type never reached it.
func bothGiven(v sides) bool {
	unset := func(v object.Value) bool {
		return v.Empty() && (v.Type() == object.Number || v.Type() == object.String)
	}
	return v.present() && v.old.Type() == v.now.Type() && !unset(v.old) && !unset(v.now)
}

// plain ignores the case of strings, as Azure does.
func plain(v sides) comparison {
	return sameIf(!bothGiven(v) || (v.old.Type() == object.String && strings.EqualFold(v.old.Text(), v.now.Text())))
}

// locations takes "West Europe" for "westeurope".
func locations(v sides) comparison {
	squeeze := func(v object.Value) string { return strings.ReplaceAll(v.Text(), " ", "") }
	return sameIf(!bothGiven(v) || strings.EqualFold(squeeze(v.old), squeeze(v.now)))
}

func zones(v sides) comparison {
	return sameIf(!bothGiven(v) || slices.Equal(slices.Compact(sorted(v.old)), slices.Compact(sorted(v.now))))
}

// references compares ARM IDs, or the names of ASO objects. One of each may well be the same resource.
func references(v sides) comparison {
	id := func(v object.Value) string { return strings.Trim(v.Field("armId").Or(v).Text(), "/") }
	name := v.get("name")
	switch old, now := id(v.old), id(v.now); {
	case old != "" && now != "":
		return sameIf(strings.EqualFold(old, now))
	case name.old.Text() != "" && name.now.Text() != "":
		return sameIf(name.equal())
	case old+name.old.Text() != "" && now+name.now.Text() != "":
		return unclear
	}
	return same
}

func added(v sides) comparison {
	if v.old.Empty() && !v.now.Empty() {
		return different
	}
	return min(references(v), unclear)
}

// turnedOff is unsure of a removal, since Azure may keep what a request leaves out.
func turnedOff(v sides) comparison {
	if v.old.True() && !v.now.Exists() {
		return unclear
	}
	return sameIf(!v.old.True() || v.now.Type() != object.Bool)
}

// notWidened accepts a range that contains the old one.
func notWidened(v sides) comparison {
	old, errOld := netip.ParsePrefix(v.old.Text())
	now, errNow := netip.ParsePrefix(v.now.Text())
	return sameIf(errOld != nil || errNow != nil || (now.Bits() <= old.Bits() && now.Contains(old.Addr())))
}

// keepsPodNetwork is false for a migration to overlay, which takes a new
// pod range, and for Azure CNI without overlay, which uses none.
func keepsPodNetwork(spec sides) bool {
	plugin, mode := spec.get(pluginPath), spec.get(pluginModePath)
	return plugin.equal() && mode.equal() && (mode.now.Exists() || !plugin.now.Is("azure"))
}

// leftOverlay counts a removal too: the field has no other value, so that is how one asks to leave.
func leftOverlay(v sides) comparison {
	return sameIf(!strings.EqualFold(v.old.Text(), "overlay") || strings.EqualFold(v.now.Text(), "overlay"))
}
