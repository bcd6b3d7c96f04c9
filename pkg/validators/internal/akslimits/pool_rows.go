package akslimits

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// maxNodes is the most nodes that one pool can have.
const maxNodes = 1000

var (
	poolName = row{path: azureName, needs: "a pool name of at most 12 lowercase letters and digits (6 for Windows) that starts with a letter",
		fix: "set such a name in spec.name, or in azureName of an embedded pool", holds: isPoolName}
	maxPods     = between("maxPods", 10, 250)
	systemLinux = row{path: "osType", needs: "Linux on a System pool", fix: "keep this pool in User mode",
		holds: func(s *specCheck, v object.Value) bool { return !v.Is("Windows") || !s.system() }}
)

var classicPoolRows = slices.Concat([]row{
	required("mode"), neededByAzure("sku"),
	oneOf("mode", "System", "User"),
	oneOf("osType", "Linux", "Windows"),
	oneOf("osDiskType", "Ephemeral", "Managed"),
	oneOf("scaleSetPriority", "Regular", "Spot"),
	oneOf("scaleDownMode", "Deallocate", "Delete"),
	oneOf("kubeletDiskType", "OS", "Temporary"),
	neededByAzure("taints[].key"), required("taints[].value"), required("taints[].effect"),
	oneOf("taints[].effect", "NoSchedule", "NoExecute", "PreferNoSchedule"),
	poolName.with(createOnly), maxPods.with(createOnly),
	systemLinux.with(createOnly), systemLinux.byAzure(),
	{path: "nodeLabels", flags: createOnly, needs: "keys that do not begin with kubernetes.azure.com", fix: "use a prefix of your own",
		holdsKey: func(key string) bool { return !strings.HasPrefix(key, "kubernetes.azure.com") }},
	shaped("nodePublicIPPrefixID", "the resource ID of a public IP prefix", publicIPPrefixID.MatchString).with(createOnly),
	{path: "nodePublicIPPrefixID", flags: createOnly, needs: "enableNodePublicIP: true beside it", fix: "set that, or remove the prefix",
		holds: func(s *specCheck, _ object.Value) bool { return s.spec.Field("enableNodePublicIP").True() }},
	shaped("subnetName", "2 to 80 letters, digits, dots, underscores and hyphens, with a letter or digit at each end",
		word(2, 80, "._-")).with(createOnly | notTemplate),
}, flagged(createOnly, nodeConfigRows), []row{
	{path: "taints[]", grade: hard, needs: systemTaints, fix: systemTaintsFix,
		holds: func(s *specCheck, v object.Value) bool {
			return !s.system() || v.Field("key").Is("CriticalAddonsOnly") || v.Field("effect").Is("PreferNoSchedule")
		}},
	systemSize("sku"),
}, autoscalerRows("scaling.minSize", "scaling.maxSize", func(s *specCheck) bool { return s.has("scaling") }), sharedPoolRows)

// nodeConfigRows are CAPZ's checks of a classic pool's kubelet and Linux settings.
var nodeConfigRows = []row{
	shaped("kubeletConfig.cpuCfsQuotaPeriod", "a period that ends in ms", func(text string) bool { return strings.HasSuffix(text, "ms") }),
	between("kubeletConfig.imageGcHighThreshold", 0, 100),
	between("kubeletConfig.imageGcLowThreshold", 0, 100),
	{path: "kubeletConfig.imageGcLowThreshold", needs: "a value no higher than imageGcHighThreshold", holds: notAbove("kubeletConfig.imageGcHighThreshold")},
	atLeast("kubeletConfig.containerLogMaxFiles", 2),
	atLeast("kubeletConfig.podMaxPids", -1),
	shaped("kubeletConfig.allowedUnsafeSysctls[]", "one of kernel.sem, kernel.shm*, kernel.msg*, fs.mqueue.* and net.*", unsafeSysctl.MatchString),
	atLeast("linuxOSConfig.swapFileSizeMB", 1),
	{path: "linuxOSConfig.swapFileSizeMB", needs: "kubeletConfig.failSwapOn: false beside it", fix: "set that, or remove the swap file",
		holds: func(s *specCheck, _ object.Value) bool {
			v := s.spec.Get("kubeletConfig.failSwapOn")
			return v.Exists() && !v.True()
		}},
	shaped("linuxOSConfig.sysctls.netIpv4IPLocalPortRange",
		"a first port from 1024 to 60999, one space, and a last port from 32768 to 65000 that is not lower", isPortRange),
}

var asoPoolRows = slices.Concat([]row{
	typed("azureName", object.String), typed("mode", object.String), typed("osType", object.String),
	typed("vmSize", object.String), typed("osDiskType", object.String), typed("scaleDownMode", object.String),
	typed("scaleSetPriority", object.String), typed("scaleSetEvictionPolicy", object.String), typed("orchestratorVersion", object.String),
	typed("maxPods", object.Number), typed("count", object.Number), typed("minCount", object.Number), typed("maxCount", object.Number),
	typed("spotMaxPrice", object.Number), typed("enableAutoScaling", object.Bool),
	typed("nodeLabels", object.Map), typed("linuxOSConfig", object.Map), typed("nodeTaints", object.List), typed("nodeTaints[]", object.String),
	poolName.byAzure(), maxPods.byAzure(), systemLinux.byAzure(),
	between("count", 0, maxNodes).byAzure(),
	// Azure itself puts the label scalesetpriority on every Spot pool, and accepts it in a request.
	{path: "nodeLabels", grade: hard, needs: "keys outside kubernetes.azure.com/, other than scalesetpriority", fix: "use a prefix of your own",
		holdsKey: func(key string) bool {
			return !strings.HasPrefix(key, "kubernetes.azure.com/") || key == "kubernetes.azure.com/scalesetpriority"
		}},
	{path: "nodeTaints[]", grade: hard, needs: systemTaints, fix: systemTaintsFix,
		holds: func(s *specCheck, v object.Value) bool { return !s.system() || isSystemTaint(v.Text()) }},
	{path: "scaleSetEvictionPolicy", grade: hard, needs: "scaleSetPriority: Spot beside it", fix: "remove it from a regular pool",
		holds: func(s *specCheck, _ object.Value) bool { return s.spot() }},
	systemSize("vmSize"),
}, autoscalerRows("minCount", "maxCount", asoAutoscaled), []row{
	{path: "count", grade: advisory, needs: "a count from minCount to maxCount", fix: "remove it, and leave the count to the autoscaler",
		holds: func(s *specCheck, v object.Value) bool {
			return !asoAutoscaled(s) || (ordered(s.spec.Field("minCount"), v) && ordered(v, s.spec.Field("maxCount")))
		}},
}, sharedPoolRows)

// sharedPoolRows are Azure's rules on the fields that both APIs spell alike.
var sharedPoolRows = []row{
	{path: "scaleSetPriority", grade: hard, needs: "regular VMs in a System pool", fix: "keep a Spot pool in User mode",
		holds: func(s *specCheck, v object.Value) bool { return !v.Is("Spot") || !s.system() }},
	{path: "spotMaxPrice", grade: hard, needs: "-1, or a positive price with at most 5 decimals, on a Spot pool",
		holds: func(s *specCheck, v object.Value) bool { return !s.spot() || isSpotPrice(v) }},
	{path: "linuxOSConfig", grade: hard, needs: "a Linux pool for these settings", fix: "remove them from a Windows pool",
		holds: func(s *specCheck, v object.Value) bool { return v.Empty() || !s.is("osType", "Windows") }},
	{path: "scaleDownMode", grade: advisory, needs: "Delete on a pool with ephemeral OS disks", fix: "use Delete, or managed disks",
		holds: func(s *specCheck, v object.Value) bool {
			return !v.Is("Deallocate") || !s.is("osDiskType", "Ephemeral")
		}},
	{path: "nodeLabels", grade: advisory, needs: "keys outside kubernetes.io/", fix: "use a prefix of your own",
		holdsKey: func(key string) bool { return !strings.HasPrefix(key, "kubernetes.io/") }},
}

const (
	systemTaints    = "the key CriticalAddonsOnly or the effect PreferNoSchedule on a System pool's taints"
	systemTaintsFix = "move the taint to a User pool"
)

var (
	publicIPPrefixID = regexp.MustCompile(`(?i)^/?subscriptions/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/resourceGroups/[^/]+/providers/Microsoft\.Network/publicIPPrefixes/[^/]+$`)
	unsafeSysctl     = regexp.MustCompile(`^(kernel\.sem|(kernel\.shm|kernel\.msg|fs\.mqueue\.|net\.).+)$`)
)

func autoscalerRows(minimum, maximum string, autoscaled func(*specCheck) bool) []row {
	off := func(s *specCheck, _ object.Value) bool { return !autoscaled(s) }
	bound := func(path string) row {
		r := between(path, 0, maxNodes).byAzure().with(evenAbsent).unless(off)
		r.needs += " on an autoscaled pool"
		return r
	}
	return []row{
		bound(minimum), bound(maximum),
		row{path: minimum, grade: hard, needs: "a minimum no higher than the maximum", fix: "lower it, or raise the maximum",
			holds: notAbove(maximum)}.unless(off),
	}
}

func systemSize(path string) row {
	return row{path: path, grade: advisory, needs: "a size outside the B series on a System pool", fix: "choose a general-purpose size such as Standard_D4s_v5",
		holds: func(s *specCheck, v object.Value) bool {
			return !s.system() || !strings.HasPrefix(strings.ToLower(v.Text()), "standard_b")
		}}
}

func flagged(flags flag, rows []row) []row {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].flags |= flags
	}
	return rows
}

func (s *specCheck) system() bool { return s.is("mode", "System") }

func (s *specCheck) spot() bool { return s.is("scaleSetPriority", "Spot") }

// asoAutoscaled leaves out pools of single VMs, whose bounds are in their profile.
func asoAutoscaled(s *specCheck) bool {
	return s.spec.Field("enableAutoScaling").True() && !s.has("virtualMachinesProfile")
}

// ordered is false only for two numbers of which the first is the greater.
func ordered(low, high object.Value) bool {
	a, okA := low.Int()
	b, okB := high.Int()
	return !okA || !okB || a <= b
}

func notAbove(path string) predicate {
	return func(s *specCheck, v object.Value) bool { return ordered(v, s.spec.Get(path)) }
}

func isPoolName(s *specCheck, v object.Value) bool {
	name, longest := v.Text(), 12
	if s.is("osType", "Windows") {
		longest = 6
	}
	for i, c := range name {
		if !isLower(c) && (i == 0 || !isDigit(c)) {
			return false
		}
	}
	return name != "" && len(name) <= longest
}

// isSystemTaint reads key=value:Effect, in which the value is optional.
func isSystemTaint(taint string) bool {
	pair, effect, _ := strings.Cut(taint, ":")
	key, _, _ := strings.Cut(pair, "=")
	return key == "CriticalAddonsOnly" || effect == "PreferNoSchedule"
}

func isPortRange(text string) bool {
	a, b, _ := strings.Cut(text, " ")
	first, errFirst := strconv.Atoi(a)
	last, errLast := strconv.Atoi(b)
	return errFirst == nil && errLast == nil && 1024 <= first && first <= 60999 && max(first, 32768) <= last && last <= 65000
}
