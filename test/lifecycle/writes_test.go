package lifecycle

// These are writes of CAPZ and clusterctl that the stand-in does not make, one
// request to an item, with NAME for the cluster's.

const (
	classicPool = "AzureManagedMachinePool"
	asoPool     = "AzureASOManagedMachinePool"
)

var writesToAnyKind = []string{`
metadata.annotations[clusterctl.cluster.x-k8s.io/block-move]: "true"
metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]: ""
metadata.annotations[sigs.k8s.io/cluster-api-provider-azure-last-applied-tags]: "{}"`, `
metadata.annotations[clusterctl.cluster.x-k8s.io/block-move]: null
metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]: null`,
}

const (
	inGroup       = "/subscriptions/0/resourceGroups/NAME/providers/"
	vnet          = inGroup + "Microsoft.Network/virtualNetworks/NAME-vnet"
	endpoint      = "spec.controlPlaneEndpoint: {host: NAME.example.com, port: 443}"
	otherEndpoint = "spec.controlPlaneEndpoint: {host: NAME.private.example.com, port: 443}"
	noEndpoint    = `spec.controlPlaneEndpoint: {host: "", port: 0}`
	oneNodeLess   = "spec.providerIDList: [azure://" + inGroup + "Microsoft.Compute/virtualMachineScaleSets/NAME/virtualMachines/0]"
)

var writesByKind = map[string][]string{
	"MachinePool": {oneNodeLess},
	classicPool:   {"spec.subnetName: NAME", oneNodeLess},
	asoPool:       {oneNodeLess},

	// A user joins a fleet, and CAPZ names the member.
	"AzureManagedControlPlane": {endpoint, otherEndpoint, "spec.fleetsMember: {managerName: hub, managerResourceGroup: hub}", "spec.fleetsMember.name: NAME"},
	"AzureManagedCluster":      {endpoint, otherEndpoint, noEndpoint},
	"AzureASOManagedCluster":   {endpoint, otherEndpoint, noEndpoint},

	"AzureCluster": {
		// CAPZ's defaulting webhook would have written these names on creation.
		`
spec.networkSpec.subnets[0].securityGroup.name: NAME-controlplane-nsg
spec.networkSpec.subnets[1].securityGroup.name: NAME-node-nsg
spec.networkSpec.subnets[1].natGateway.name: NAME-node-natgw-1
spec.networkSpec.apiServerLB:
  name: NAME-public-lb
  frontendIPs: [{name: NAME-public-lb-frontEnd, publicIP: {name: pip-NAME-apiserver}}]`,
		"spec.networkSpec.apiServerLB.frontendIPs[0].publicIP.dnsName: NAME.example.com",
		"spec.networkSpec.apiServerLB.backendPool.name: NAME-public-lb-backendPool",
		"spec.networkSpec.vnet.id: " + vnet,
		"spec.networkSpec.vnet.tags: {sigs.k8s.io_cluster-api-provider-azure_cluster_NAME: owned}",
		"spec.networkSpec.vnet.cidrBlocks: [10.0.0.0/8]",
		"spec.networkSpec.subnets[0].id: " + vnet + "/subnets/control-plane-subnet",
		"spec.networkSpec.subnets[0].cidrBlocks: [10.0.0.0/16]",
		"spec.networkSpec.subnets[1].cidrBlocks: [10.1.0.0/16]",
		"spec.networkSpec.subnets[1].natGateway.id: " + inGroup + "Microsoft.Network/natGateways/NAME-node-natgw-1",
		`
spec.networkSpec.subnets[0].securityGroup.securityRules:
- {name: allow_apiserver, description: API, priority: 2201, protocol: Tcp, direction: Inbound, source: "*", sourcePorts: "*", destination: "*", destinationPorts: "6443"}`,
		"spec.controlPlaneEndpoint: {host: NAME.example.com, port: 6443}",
	},
	"AzureMachine": {
		"spec.networkInterfaces: [{subnetName: control-plane-subnet, privateIPConfigs: 1}]",
		"spec.providerID: azure://" + inGroup + "Microsoft.Compute/virtualMachines/NAME-0",
	},
	"AzureMachinePool": {
		"spec.template.networkInterfaces: [{subnetName: node-subnet, privateIPConfigs: 1}]",
		"spec.providerID: azure://" + inGroup + "Microsoft.Compute/virtualMachineScaleSets/NAME-mp-0",
		oneNodeLess,
	},
}
