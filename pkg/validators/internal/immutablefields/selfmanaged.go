package immutablefields

import (
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	subnets        = "networkSpec.subnets"
	apiServerLB    = "networkSpec.apiServerLB"
	nodeLB         = "networkSpec.nodeOutboundLB"
	controlPlaneLB = "networkSpec.controlPlaneOutboundLB"

	newSubnet = "put the old value back, or add a subnet under a new name and move the machines to it"
)

var identity = []row{{path: "type", rule: fixed}}

var cluster = slices.Concat(
	each(row{rule: fixed, zero: true}, "resourceGroup", "subscriptionID", "location", "azureEnvironment",
		"networkSpec.privateDNSZoneName", "networkSpec.privateDNSZoneResourceGroup"),
	each(row{rule: fixed, ignoreEmpty: true}, "networkSpec.privateDNSZone", "cloudProviderConfigOverrides"),
	each(row{rule: once, zero: true, written: true}, "controlPlaneEndpoint.host", "controlPlaneEndpoint.port"),
	[]row{
		{path: "bastionSpec.azureBastion", rule: once, ignoreEmpty: true},
		{path: controlPlaneLB, rule: fixed, ignoreEmpty: true, written: true, note: "but for `backendPool.name`",
			except: func(d difference) bool { return d.at == ".backendPool.name" }},
		{path: controlPlaneLB + ".backendPool.name", rule: once, zero: true, written: true, when: onBothSides(controlPlaneLB)},
		{path: apiServerLB + ".availabilityZones", rule: fixed, unordered: true, when: onBothSides(apiServerLB)},
		{path: nodeLB + ".availabilityZones", rule: fixed, unordered: true, when: onBothSides(nodeLB)},
	},
	each(row{rule: once, zero: true, when: hasControlPlane}, apiServerLB+".name", apiServerLB+".sku", apiServerLB+".type"),
	[]row{
		{path: apiServerLB + ".idleTimeoutInMinutes", rule: once, when: hasControlPlane},
		{path: apiServerLB + ".frontendIPs", rule: both, written: true, when: internalAPIServer, pick: privateIP, note: "the first `privateIP`"},
		{path: apiServerLB + ".frontendIPs", rule: bothBehindGate, unsure: true, when: publicAPIServer, pick: privateIP, note: "the first `privateIP`"},
	},
	each(row{rule: fixed, zero: true, when: nodesUseLB}, nodeLB+".id", nodeLB+".name", nodeLB+".sku", nodeLB+".type"),
	[]row{
		{path: nodeLB + ".idleTimeoutInMinutes", rule: fixed, when: nodesUseLB},
		{path: nodeLB + ".frontendIPs", rule: fixed, ignoreEmpty: true, when: nodesUseListedIPs, note: "but for `privateIP`",
			except: func(d difference) bool { return strings.HasSuffix(d.at, "].privateIP") }},
		{list: subnets, path: "securityGroup.name", rule: fixed, zero: true, written: true, remedy: newSubnet},
		{list: subnets, path: "routeTable.name", rule: once, zero: true, written: true, remedy: newSubnet},
		{list: subnets, path: "natGateway.name", rule: once, zero: true, written: true, remedy: newSubnet},
		// Stored subnets have a range by default. One that has none gets Azure's from the controller.
		{list: subnets, path: "cidrBlocks", rule: once, written: true, when: ownsNetwork, remedy: newSubnet},
	},
)

var clusterTemplate = []row{{rule: fixed, ignoreEmpty: true}}

var machine = slices.Concat(
	each(row{rule: fixed, ignoreEmpty: true}, "image", "osDisk", "dataDisks", "userAssignedIdentities", "systemAssignedIdentityRole", "spotVMOptions",
		"securityProfile", "capacityReservationGroupID", "virtualMachineScaleSetID", "disableExtensionOperations"),
	each(row{rule: fixed, zero: true}, "identity", "roleAssignmentName", "allocatePublicIP", "enableIPForwarding"),
	each(row{rule: once, ignoreEmpty: true}, "diagnostics", "disableVMBootstrapExtension"),
	[]row{
		{path: "sshPublicKey", rule: fixed, zero: true, secret: true},
		// Defaulting moves these two into networkInterfaces.
		{path: "acceleratedNetworking", rule: onlyRemoved, asWritten: true, when: keepsInterfaces},
		{path: "subnetName", rule: both, zero: true, asWritten: true, when: keepsInterfaces},
		{path: "networkInterfaces", rule: fixed, ignoreEmpty: true, written: true, note: "but `[0].subnetName` may be filled in",
			except: func(d difference) bool { return d.at == "[0].subnetName" && d.old.Empty() }},
	},
)

var machineTemplate = []row{{
	rule: fixed, ignoreEmpty: true, note: "but `sshPublicKey` may be filled in, and a topology's dry run is exempt",
	except: func(d difference) bool { return d.at == ".sshPublicKey" && d.old.Empty() },
}}

var scaleSet = []row{
	{path: "systemAssignedIdentityRole.name", rule: once, zero: true, when: systemAssigned},
	{path: "template.disableVMBootstrapExtension", rule: once},
}

var scaleSetMachine = []row{{path: "providerID", rule: once, zero: true, written: true}}

var bothBehindGate = constraint{name: "both", change: true, refuses: both.refuses + " if its feature gate APIServerILB is on"}

var (
	hasControlPlane = condition{"if `controlPlaneEnabled`", func(u update) bool {
		enabled := u.spec.now.Field("controlPlaneEnabled")
		return enabled.True() || !enabled.Exists()
	}}
	internalAPIServer = condition{"if `controlPlaneEnabled` and the type is Internal", func(u update) bool {
		return hasControlPlane.holds(u) && u.spec.now.Get(apiServerLB+".type").Is("Internal")
	}}
	publicAPIServer = condition{"if `controlPlaneEnabled` and the type is Public, where it depends on CAPZ's `APIServerILB` gate", func(u update) bool {
		return hasControlPlane.holds(u) && !internalAPIServer.holds(u)
	}}
	nodesUseLB = condition{"while it is on both sides and the nodes have an IPv6 range", func(u update) bool {
		return u.spec.get(nodeLB).present() && nodesHaveIPv6(u.spec.now)
	}}
	nodesUseListedIPs = condition{nodesUseLB.text + ", if there is no `frontendIPsCount`", func(u update) bool {
		count := u.spec.get(nodeLB + ".frontendIPsCount")
		return nodesUseLB.holds(u) && !count.old.Exists() && !count.now.Exists()
	}}
	ownsNetwork = condition{"if the virtual network is tagged as owned by the cluster", func(u update) bool {
		return u.spec.old.Get("networkSpec.vnet.tags").Field("sigs.k8s.io_cluster-api-provider-azure_cluster_" + u.stored.Name).Is("owned")
	}}
	keepsInterfaces = condition{"unless it replaces `networkInterfaces`", func(u update) bool {
		interfaces := u.spec.get("networkInterfaces")
		return interfaces.old.Empty() || !interfaces.now.Empty()
	}}
	systemAssigned = condition{"while `identity` is SystemAssigned", func(u update) bool {
		return u.spec.now.Field("identity").Is("SystemAssigned")
	}}
)

func nodesHaveIPv6(spec object.Value) bool {
	for _, subnet := range spec.Get(subnets).Items() {
		if role := subnet.Field("role"); !role.Is("node") && !role.Is("cluster") {
			continue
		}
		for _, cidr := range subnet.Field("cidrBlocks").Items() {
			if strings.Contains(cidr.Text(), ":") {
				return true
			}
		}
	}
	return false
}

func privateIP(frontends object.Value) object.Value {
	for _, frontend := range frontends.Items() {
		if address := frontend.Field("privateIP"); !address.Empty() {
			return address
		}
	}
	return object.Value{}
}
