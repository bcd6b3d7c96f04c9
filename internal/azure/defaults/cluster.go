package defaults

import (
	"fmt"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	bastion        = "bastionSpec.azureBastion"
	subnets        = "networkSpec.subnets[]"
	apiServerLB    = "networkSpec.apiServerLB"
	nodeLB         = "networkSpec.nodeOutboundLB"
	controlPlaneLB = "networkSpec.controlPlaneOutboundLB"

	// maxFrontends is CAPZ's limit on a load balancer's frontendIPsCount.
	maxFrontends = 16
)

// clusterClassCRD is what an AzureCluster and its template share.
var clusterClassCRD = []row{
	{in: bastion + ".subnet.securityGroup.securityRules[]", path: "action", value: is("Allow")},
	{in: subnets + ".securityGroup.securityRules[]", path: "action", value: is("Allow")},
}

var clusterCRD = []row{
	{in: bastion, path: "enableTunneling", value: is(false)},
	{in: bastion, path: "sku", value: is("Basic")},
	{path: "controlPlaneEnabled", value: is(true)},
}

var (
	controlPlaneSubnet = having("role", "control-plane")
	nodeSubnet         = having("role", "node")
	clusterSubnet      = having("role", "cluster")
)

// clusterClassWebhook is what an AzureCluster and its template share.
var clusterClassWebhook = []row{
	{path: "azureEnvironment", when: empty, value: is("AzurePublicCloud")},
	{path: "networkSpec.vnet.cidrBlocks", when: empty, value: literal(`["10.0.0.0/8"]`)},
	{in: bastion, path: "subnet.cidrBlocks", when: empty, value: literal(`["10.255.255.224/27"]`)},
	{in: bastion, path: "subnet.role", when: empty, value: is("bastion")},
	{in: subnets, only: controlPlaneSubnet, path: "cidrBlocks", when: empty, value: literal(`["10.0.0.0/16"]`)},
	{in: subnets, only: clusterSubnet, path: "cidrBlocks", when: empty, value: literal(`["10.0.0.0/16"]`)},
	{in: subnets, only: nodeSubnet, path: "cidrBlocks", when: empty, value: nodeRange},
	{only: hasControlPlane, path: apiServerLB + ".type", when: empty, value: is("Public")},
	{only: hasControlPlane, path: apiServerLB + ".sku", when: empty, value: is("Standard")},
	{only: hasControlPlane, path: apiServerLB + ".idleTimeoutInMinutes", value: is(4)},
	{in: nodeLB, path: "type", when: empty, value: is("Public")},
	{in: nodeLB, path: "sku", when: empty, value: is("Standard")},
	{in: nodeLB, path: "idleTimeoutInMinutes", value: is(4)},
	{in: controlPlaneLB, path: "type", when: empty, value: is("Public")},
	{in: controlPlaneLB, path: "sku", when: empty, value: is("Standard")},
	{in: controlPlaneLB, path: "idleTimeoutInMinutes", value: is(4)},
}

var clusterTemplateWebhook = []row{
	{path: "networkSpec.subnets", when: empty, value: literal(`[{"role":"control-plane"},{"role":"node"}]`)},
}

var clusterWebhook = []row{
	{path: "resourceGroup", when: empty, value: named("*")},
	{path: "networkSpec.vnet.name", when: empty, value: named("*-vnet")},
	{path: "networkSpec.vnet.resourceGroup", when: empty, value: copyOf("spec.resourceGroup")},
	{in: bastion, path: "name", when: empty, value: named("*-azure-bastion")},
	{in: bastion, path: "subnet.name", when: empty, value: is("AzureBastionSubnet")},
	{in: bastion, path: "publicIP.name", when: empty, value: named("*-azure-bastion-pip")},
	{only: hasControlPlane, path: "networkSpec.subnets", when: empty, value: literal(`[
		{"role":"control-plane","name":"*-controlplane-subnet"},
		{"role":"node","name":"*-node-subnet","natGateway":{"name":"*-node-natgw"}}]`)},
	{in: subnets, only: controlPlaneSubnet, path: "securityGroup.name", when: empty, value: named("*-controlplane-nsg")},
	{in: subnets, only: clusterSubnet, path: "securityGroup.name", when: empty, value: named("*-nsg")},
	{in: subnets, only: clusterSubnet, path: "routeTable.name", when: empty, value: named("*-routetable")},
	{in: subnets, only: nodeSubnet, path: "securityGroup.name", when: empty, value: named("*-node-nsg")},
	{in: subnets, only: nodeSubnet, path: "routeTable.name", when: empty, value: named("*-node-routetable")},
	{in: subnets, only: nodeSubnet, path: "natGateway.name", when: empty, value: natGatewayName},
	{only: hasControlPlane, path: apiServerLB + ".name", when: empty, value: apiServerLBName},
	{in: nodeLB, path: "name", when: empty, value: named("*")},
	{in: nodeLB, path: "frontendIPsCount", value: is(1)},
	{in: nodeLB, path: "frontendIPs", when: empty, value: frontends("node")},
	{in: controlPlaneLB, path: "name", when: empty, value: named("*-outbound-lb")},
	{in: controlPlaneLB, path: "frontendIPsCount", value: is(1)},
	{in: controlPlaneLB, path: "frontendIPs", when: empty, value: frontends("controlplane")},
	{in: controlPlaneLB, path: "backendPool.name", when: empty, value: named("*-outbound-lb-outboundBackendPool")},
}

func hasControlPlane(at site) bool {
	enabled := at.spec.Field("controlPlaneEnabled")
	return enabled.True() || !enabled.Exists()
}

func nodeRange(at site) object.Value {
	return object.MustParse(fmt.Sprintf(`["10.%d.0.0/16"]`, at.nth))
}

// natGatewayName has no default for IPv6, which a NAT gateway cannot carry, or for a subnet that Azure has already.
func natGatewayName(at site) object.Value {
	for _, cidr := range at.block.Field("cidrBlocks").Items() {
		if strings.Contains(cidr.Text(), ":") {
			return object.Value{}
		}
	}
	if !at.block.Field("id").Empty() {
		return object.Value{}
	}
	return object.Of(fmt.Sprintf("%s-node-natgw-%d", at.Name, at.nth))
}

func apiServerLBName(at site) object.Value {
	if at.spec.Get(apiServerLB + ".type").Is("Internal") {
		return object.Of(at.Name + "-internal-lb")
	}
	return object.Of(at.Name + "-public-lb")
}

// frontends gives an outbound load balancer its addresses, numbered if there are several.
func frontends(role string) func(site) object.Value {
	return func(at site) object.Value {
		count, _ := at.block.Field("frontendIPsCount").Int()
		if count < 1 || count > maxFrontends {
			return object.Value{}
		}
		var items [][]byte
		for i := range count {
			suffix := ""
			if count > 1 {
				suffix = fmt.Sprintf("-%d", i+1)
			}
			name := object.Of(at.block.Field("name").Text() + "-frontEnd" + suffix)
			address := object.Of("pip-" + at.Name + "-" + role + "-outbound" + suffix)
			items = append(items, fmt.Appendf(nil, `{"name":%s,"publicIP":{"name":%s}}`, name.Raw(), address.Raw()))
		}
		return object.MustParse(string(enclose('[', items, ']')))
	}
}
