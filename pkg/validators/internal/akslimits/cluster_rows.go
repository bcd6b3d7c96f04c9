package akslimits

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
)

var clusterName = func() row {
	r := shaped(azureName, "a cluster name of 1 to 63 letters, digits, hyphens and underscores, with a letter or digit at each end", word(1, 63, "-_"))
	r.grade, r.fix = hard, "choose such a name"
	return r
}()

var classicControlPlaneRows = slices.Concat([]row{
	required("version"), neededByAzure("location"), required("identityRef"),
	{path: "resourceGroupName", grade: advisory, flags: evenAbsent, needs: "a resource group",
		fix:   "set it, or CAPZ takes the Cluster's name once the object has its label",
		holds: func(s *specCheck, v object.Value) bool { return v.Exists() || s.labelled }},
	oneOf("networkPlugin", "azure", "kubenet", "none"),
	oneOf("networkPluginMode", "overlay"),
	oneOf("networkPolicy", "azure", "calico", "cilium"),
	oneOf("networkDataplane", "azure", "cilium"),
	oneOf("loadBalancerSKU", "Basic", "Standard"),
	oneOf("outboundType", "loadBalancer", "managedNATGateway", "userAssignedNATGateway", "userDefinedRouting"),
	oneOf("autoUpgradeProfile.upgradeChannel", "none", "patch", "stable", "rapid", "node-image"),
	oneOf("sku.tier", "Free", "Paid", "Standard"),
	shaped(azureName, "a name without the words microsoft and windows", func(name string) bool {
		name = strings.ToLower(name)
		return !strings.Contains(name, "microsoft") && !strings.Contains(name, "windows")
	}),
	clusterName,
	shaped("version", "a version with three numbers, such as v1.33.2", fullVersion.MatchString).unless(fallingVersion),
	shaped("dnsPrefix", dnsPrefixShape, isDNSPrefix).unless(blank).with(notTemplate),
	{path: azureName, flags: notTemplate, needs: dnsPrefixShape + " in a name that stands in for dnsPrefix", fix: "set spec.dnsPrefix",
		holds: func(s *specCheck, v object.Value) bool {
			return !s.spec.Field("dnsPrefix").Empty() || isDNSPrefix(v.Text())
		}},
	shaped("sshPublicKey", "a public key in authorized_keys format, encoded in base64", isPublicKey).unless(blank).with(notTemplate),
	{path: "identity.userAssignedIdentityResourceID", flags: evenAbsent | notTemplate, needs: "this ID with type UserAssigned, and only then",
		fix:   "make the type and the ID agree",
		holds: func(s *specCheck, v object.Value) bool { return v.Empty() != s.is("identity.type", "UserAssigned") }},
	{path: "disableLocalAccounts", flags: notTemplate | createOnly, needs: "aadProfile beside it", fix: "add that, or remove this field",
		holds: func(s *specCheck, _ object.Value) bool { return s.has("aadProfile") }},
	{path: "networkPluginMode", flags: notTemplate, needs: "a network plugin other than kubenet for overlay", fix: "set networkPlugin: azure",
		holds: func(s *specCheck, _ object.Value) bool { return !s.is("networkPlugin", "kubenet") }},
	{path: "networkDataplane", needs: "networkPluginMode: overlay and networkPolicy: cilium with the Cilium data plane", fix: "set both",
		holds: func(s *specCheck, v object.Value) bool {
			return !v.Is("cilium") || (s.is("networkPluginMode", "overlay") && s.is("networkPolicy", "cilium"))
		}},
	{path: "networkPolicy", needs: "the Cilium data plane for the Cilium policy", fix: "set networkDataplane: cilium",
		holds: func(s *specCheck, v object.Value) bool { return !v.Is("cilium") || !s.is("networkDataplane", "azure") }},
	shaped("virtualNetwork.cidrBlock", cidrShape, isCIDR).unless(blank),
	shaped("virtualNetwork.subnet.cidrBlock", cidrShape, isCIDR).unless(blank),
	{path: "virtualNetwork.subnet.cidrBlock", flags: evenAbsent, needs: "a subnet, given or default, that starts inside the virtual network",
		fix: "choose a range inside virtualNetwork.cidrBlock",
		holds: func(s *specCheck, _ object.Value) bool {
			network, subnet := classicRanges(s.spec)
			return !network.IsValid() || !subnet.IsValid() || network.Contains(subnet.Addr())
		}},
	between("loadBalancerProfile.managedOutboundIPs", 1, 100),
	between("loadBalancerProfile.allocatedOutboundPorts", 0, 64000),
	between("loadBalancerProfile.idleTimeoutInMinutes", 4, 120),
	{path: "loadBalancerProfile", needs: "at most one of managedOutboundIPs, outboundIPs and outboundIPPrefixes", fix: "keep one", holds: oneOutboundSource},
	shaped("apiServerAccessProfile.authorizedIPRanges[]", cidrShape, isCIDR),
	{path: "apiServerAccessProfile.privateDNSZone", holds: isPrivateZone,
		needs: "System, None, or on a private cluster the ID of a zone named [<sub>.]private[link].<region>.azmk8s.io"},
	shaped("fleetsMember.name", "lowercase letters, digits and inner hyphens", func(name string) bool {
		return name == "" || (name == strings.ToLower(name) && word(1, math.MaxInt, "-")(name))
	}).with(notTemplate),
	shaped("dnsServiceIP", "an IP address that ends in .10", func(text string) bool {
		return address(text).IsValid() && strings.HasSuffix(text, ".10")
	}).with(onceLabelled),
}, autoscalerProfileRows, securityRows, extensionRows, flagged(onceLabelled, privateEndpointRows),
	reservedRows("virtualNetwork.cidrBlock"), reservedRows("virtualNetwork.subnet.cidrBlock"),
	[]row{basicLoadBalancer("loadBalancerSKU"), rangesOnPrivateCluster})

var autoscalerProfileRows = func() (rows []row) {
	add := func(needs string, holds func(string) bool, keys ...string) {
		for _, key := range keys {
			rows = append(rows, shaped("autoscalerProfile."+key, "a string with "+needs, holds))
		}
	}
	add("a whole number of at least 0", integerUpTo(math.MaxInt), "maxEmptyBulkDelete", "maxGracefulTerminationSec", "okTotalUnreadyCount")
	add("a whole number from 0 to 100", integerUpTo(100), "maxTotalUnreadyPercentage")
	add("a number from 0 to 1", isFraction, "scaleDownUtilizationThreshold")
	add("whole minutes, such as 10m", digitsThen("m"),
		"maxNodeProvisionTime", "scaleDownDelayAfterAdd", "scaleDownDelayAfterFailure", "scaleDownUnneededTime", "scaleDownUnreadyTime")
	add("whole seconds, such as 10s", digitsThen("s"), "scanInterval", "scaleDownDelayAfterDelete")
	add("a duration, such as 1m30s", isDuration, "newPodScaleUpDelay")
	return rows
}()

var securityRows = []row{
	{path: "securityProfile.workloadIdentity", needs: "oidcIssuerProfile.enabled: true beside it", fix: "set that, or remove this block",
		holds: func(s *specCheck, _ object.Value) bool { return s.spec.Get("oidcIssuerProfile.enabled").True() }},
	{path: "securityProfile.azureKeyVaultKms", needs: "an identity of type UserAssigned beside it", fix: "set one, or remove this block",
		holds: func(s *specCheck, _ object.Value) bool { return s.is("identity.type", "UserAssigned") }},
	{path: "securityProfile.azureKeyVaultKms.keyVaultResourceID", flags: evenAbsent, needs: "this ID with Private access, and only then",
		fix: "make keyVaultNetworkAccess and the ID agree",
		holds: func(s *specCheck, v object.Value) bool {
			return v.Empty() != s.is("securityProfile.azureKeyVaultKms.keyVaultNetworkAccess", "Private")
		}},
	between("securityProfile.imageCleaner.intervalHours", 24, 2160),
}

var extensionRows = []row{
	{path: "extensions[].version", needs: "autoUpgradeMinorVersion: false beside it", fix: "set that, or remove the version",
		holds: func(s *specCheck, _ object.Value) bool {
			v := s.item.Field("autoUpgradeMinorVersion")
			return v.Exists() && !v.True()
		}},
	scopeNamespace("releaseNamespace", "Cluster"),
	scopeNamespace("targetNamespace", "Namespace"),
}

const privateEndpoints = "virtualNetwork.subnet.privateEndpoints[]"

var privateEndpointRows = []row{
	shaped(privateEndpoints+".name", "a name of letters, digits, dots, underscores and hyphens", endpointName.MatchString).with(evenAbsent),
	{path: privateEndpoints + ".privateLinkServiceConnections", flags: evenAbsent, needs: "at least one connection, each with a resource ID",
		holds: func(_ *specCheck, v object.Value) bool {
			for _, connection := range v.Items() {
				if !resourceID.MatchString(connection.Field("privateLinkServiceID").Text()) {
					return false
				}
			}
			return v.Len() > 0
		}},
	{path: privateEndpoints + ".privateIPAddresses", needs: "addresses inside the subnet",
		holds: func(s *specCheck, v object.Value) bool {
			_, subnet := classicRanges(s.spec)
			for _, ip := range v.Items() {
				if subnet.IsValid() && !subnet.Contains(address(ip.Text())) {
					return false
				}
			}
			return true
		}},
}

var managedClusterRows = slices.Concat([]row{
	typed("azureName", object.String), typed("kubernetesVersion", object.String), typed("supportPlan", object.String),
	typed("networkProfile", object.Map), typed("networkProfile.networkPlugin", object.String),
	typed("networkProfile.networkPluginMode", object.String), typed("networkProfile.networkDataplane", object.String),
	typed("networkProfile.loadBalancerSku", object.String), typed("networkProfile.dnsServiceIP", object.String),
	typed("networkProfile.serviceCidr", object.String), typed("networkProfile.podCidr", object.String),
	typed("networkProfile.serviceCidrs", object.List), typed("networkProfile.podCidrs", object.List),
	typed("apiServerAccessProfile", object.Map), typed("apiServerAccessProfile.enablePrivateCluster", object.Bool),
	typed("apiServerAccessProfile.authorizedIPRanges", object.List),
	clusterName,
	shaped("networkProfile.dnsServiceIP", "an IP address", func(text string) bool { return address(text).IsValid() }).byAzure(),
	{path: "networkProfile.dnsServiceIP", grade: hard, needs: "an address in serviceCidr other than its first", fix: "use the range's tenth address",
		holds: func(s *specCheck, v object.Value) bool {
			services := cidr(s.spec.Get("networkProfile.serviceCidr"))
			return !services.IsValid() || servesDNS(services, address(v.Text()))
		}},
},
	serviceRangeRows("networkProfile.serviceCidr"), serviceRangeRows("networkProfile.serviceCidrs[]"),
	podRangeRows("networkProfile.podCidr"), podRangeRows("networkProfile.podCidrs[]"),
	[]row{
		{path: "networkProfile.podCidr", grade: advisory, needs: "a pod range apart from the service range", fix: "move one of them",
			holds: func(s *specCheck, v object.Value) bool {
				return !cidr(v).Overlaps(cidr(s.spec.Get("networkProfile.serviceCidr")))
			}},
		basicLoadBalancer("networkProfile.loadBalancerSku"), rangesOnPrivateCluster,
	})

var rangesOnPrivateCluster = row{path: "apiServerAccessProfile.authorizedIPRanges", grade: advisory,
	needs: "no authorized ranges on a private cluster, where they do not apply", fix: "remove them",
	holds: func(s *specCheck, v object.Value) bool {
		return v.Empty() || !s.spec.Get("apiServerAccessProfile.enablePrivateCluster").True()
	}}

const dnsPrefixShape = "2 to 54 letters, digits and inner hyphens"

var (
	isDNSPrefix  = word(2, 54, "-")
	fullVersion  = regexp.MustCompile(`^v?(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}[-\w.+]*$`)
	shortVersion = regexp.MustCompile(`^v?\d+(\.\d+)?$`)
	privateZone  = regexp.MustCompile(`(?i)privateDnsZones/([a-z0-9-]{1,32}\.)?private(link)?\.[a-z0-9-]+\.azmk8s\.io$`)
	endpointName = regexp.MustCompile(`^[-\w.]+$`)
	resourceID   = regexp.MustCompile(`(?i)subscriptions/.+/resourceGroups/.+/providers/.+/.+/.+`)
)

// fallingVersion leaves a malformed update to immutable-fields, since CAPZ calls it a
// downgrade. A version that only lacks its patch sorts as usual, and is refused here.
func fallingVersion(s *specCheck, v object.Value) bool {
	return !s.creating && !shortVersion.MatchString(v.Text())
}

func basicLoadBalancer(path string) row {
	return row{path: path, grade: advisory, needs: "the Standard load balancer, since Basic is out of support and allows one pool only", fix: "use Standard",
		holds: func(_ *specCheck, v object.Value) bool { return !isBasic(v) }}
}

func isBasic(sku object.Value) bool { return sku.Is("Basic") || sku.Is("basic") }

func scopeNamespace(field, scope string) row {
	return row{path: "extensions[].scope." + field, flags: evenAbsent, needs: "this namespace with scope type " + scope + ", and only then",
		fix:   "make scopeType and the namespace agree",
		holds: func(s *specCheck, v object.Value) bool { return v.Empty() != s.item.Get("scope.scopeType").Is(scope) }}
}

func oneOutboundSource(_ *specCheck, profile object.Value) bool {
	sources := 0
	for _, field := range [...]string{"managedOutboundIPs", "outboundIPs", "outboundIPPrefixes"} {
		if !profile.Field(field).Empty() {
			sources++
		}
	}
	return sources <= 1
}

func isPrivateZone(s *specCheck, v object.Value) bool {
	zone := v.Text()
	return zone == "" || strings.EqualFold(zone, "System") || strings.EqualFold(zone, "None") ||
		(s.spec.Get("apiServerAccessProfile.enablePrivateCluster").True() && privateZone.MatchString(zone))
}
