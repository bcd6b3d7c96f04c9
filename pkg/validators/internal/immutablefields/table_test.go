package immutablefields

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

const (
	pool  = "AzureManagedMachinePool"
	plane = "AzureManagedControlPlane"
)

// check runs the table of a kind, and fails if a finding comes from an update that its targets would not bring.
func check(t *testing.T, change *model.Change) rule.Findings {
	t.Helper()
	tables := CAPZ()
	at := slices.IndexFunc(tables, func(table *Table) bool { return table.Kind() == change.Kind() })
	if at < 0 {
		return nil
	}
	findings, err := tables[at].Check(change)
	if err != nil {
		t.Fatal(err)
	}
	watched := slices.ContainsFunc(tables[at].Targets(), func(target rule.Target) bool { return slices.ContainsFunc(target.Fields, change.Changed) })
	for _, f := range findings {
		if !watched || f.Final != (f.Severity == rule.Deny) {
			t.Errorf("%+v: watched is %t; a denial must be final", f, watched)
		}
	}
	return findings
}

func rootOf(kind string) string {
	if strings.HasSuffix(kind, "Template") {
		return "spec.template.spec"
	}
	return "spec"
}

func withSpec(t *testing.T, kind, spec string) *object.Object {
	t.Helper()
	return with(t, build(t, kind, ""), rootOf(kind), spec)
}

// field is one path with two values, neither of which is its default.
type field struct{ path, a, b string }

func texts(paths ...string) []field { return fieldsOf("first", "second", paths) }
func flags(paths ...string) []field { return fieldsOf("true", "false", paths) }
func sizes(paths ...string) []field { return fieldsOf("30", "60", paths) }
func blocks(paths ...string) []field {
	return fieldsOf("{size: 1}", "{size: 2}", paths)
}

func fieldsOf(a, b string, paths []string) []field {
	var fields []field
	for _, path := range paths {
		fields = append(fields, field{path, a, b})
	}
	return fields
}

// transitions lists the fields of some kinds that behave alike, given the rest of the spec.
type transitions struct {
	kinds []string
	spec  string
	// denied names the transitions that are refused, out of add, change, drop and
	// zero. The last is from absent to the field's zero value.
	denied string
	fields []field
}

func (c transitions) run(t *testing.T) {
	for _, kind := range c.kinds {
		for _, f := range c.fields {
			t.Run(kind+"/"+f.path, func(t *testing.T) {
				base, path := withSpec(t, kind, "{"+c.spec+"}"), rootOf(kind)+"."+f.path
				zero := map[object.Type]string{object.String: `""`, object.Bool: "false", object.Number: "0", object.Map: "{}", object.List: "[]"}
				a := with(t, base, path, f.a)
				// Taking the value away again leaves its parents in place.
				unset := with(t, a, path, "")
				for name, change := range map[string]*model.Change{
					"add":    changeOf(unset, a),
					"change": changeOf(a, with(t, base, path, f.b)),
					"drop":   changeOf(a, unset),
					"zero":   changeOf(unset, with(t, base, path, zero[a.Get(path).Type()])),
					"other":  changeOf(a, with(t, a, "metadata.labels.team", "a")),
				} {
					want := rule.Severity("")
					if strings.Contains(c.denied, name) {
						want = rule.Deny
					}
					expect(t, name, check(t, change), want, path)
				}
			})
		}
	}
}

const (
	isFixed     = "add change drop zero"
	isFixedZero = "add change drop"
	isOnce      = "change drop"
	isKept      = "drop"
	isBoth      = "change"
	isFree      = ""
)

func TestClassicRows(t *testing.T) {
	pools, planes := []string{pool, pool + "Template"}, []string{plane, plane + "Template"}
	const extension = "extensions: [{name: flux}]"
	onlyPlaneZero := texts("resourceGroupName", "nodeResourceGroupName", "azureEnvironment", "virtualNetwork.name", "virtualNetwork.resourceGroup")
	onlyPlane := slices.Concat(texts("sshPublicKey"), blocks("httpProxyConfig"))
	for _, c := range []transitions{
		{pools, "", isFixed, slices.Concat(texts("osType", "osDiskType", "scaleSetPriority", "nodePublicIPPrefixID", "kubeletDiskType"),
			sizes("osDiskSizeGB", "maxPods"), flags("enableUltraSSD", "enableNodePublicIP"), blocks("kubeletConfig", "linuxOSConfig"))},
		{pools, "", isFixedZero, append(texts("name", "sku"), field{"availabilityZones", `["1"]`, `["2"]`})},
		{pools, "", isOnce, slices.Concat(texts("subnetName"), flags("enableFIPS"))},
		{pools[:1], "", isOnce, flags("enableEncryptionAtHost")},
		{pools[1:], "", isFree, flags("enableEncryptionAtHost")},
		{pools, "", isFree, slices.Concat(texts("mode", "scaleDownMode", "spotMaxPrice"), blocks("scaling", "additionalTags", "nodeLabels"),
			fieldsOf("[a]", "[b]", []string{"taints", "providerIDList", "asoManagedClustersAgentPoolPatches"}))},

		{planes, "", isFixedZero, texts("subscriptionID", "location", "virtualNetwork.cidrBlock", "virtualNetwork.subnet.name", "virtualNetwork.subnet.cidrBlock")},
		{planes, "", isFixed, slices.Concat(texts("dnsServiceIP", "networkPlugin", "networkPolicy", "networkDataplane", "loadBalancerSKU", "outboundType",
			"apiServerAccessProfile.privateDNSZone"), flags("apiServerAccessProfile.enablePrivateCluster", "apiServerAccessProfile.enablePrivateClusterPublicFQDN"))},
		{planes[:1], "", isFixedZero, onlyPlaneZero},
		{planes[:1], "", isFixed, onlyPlane},
		{planes[:1], "", "add change zero", texts("dnsPrefix")},
		{planes[:1], "", isKept, texts("autoUpgradeProfile.upgradeChannel")},
		{planes[:1], "aadProfile: {}", isOnce, flags("disableLocalAccounts")},
		{planes[:1], "", isOnce, slices.Concat(flags("oidcIssuerProfile.enabled"), texts("fleetsMember.name"))},
		{planes[1:], "", isFree, slices.Concat(onlyPlaneZero, onlyPlane, flags("disableLocalAccounts", "oidcIssuerProfile.enabled"),
			texts("autoUpgradeProfile.upgradeChannel", "fleetsMember.name"))},
		{planes, "", isKept, blocks("aadProfile", "securityProfile.azureKeyVaultKms", "securityProfile.workloadIdentity", "securityProfile.imageCleaner", "securityProfile.defender")},
		{planes, "", isOnce, flags("aadProfile.managed")},
		{planes, "", isKept, []field{{"aadProfile.adminGroupObjectIDs", "[a]", "[b]"}}},
		{planes, extension, isBoth, slices.Concat(texts("extensions[0].extensionType", "extensions[0].releaseTrain", "extensions[0].version"), blocks("extensions[0].plan"))},
		{planes, extension, isFixedZero, texts("extensions[0].identity")},
		{planes, extension, isFixed, blocks("extensions[0].scope")},
		{planes, extension, isFree, slices.Concat(texts("kubeletUserAssignedIdentity", "controlPlaneEndpoint.host", "sku.tier"), flags("enablePreviewFeatures"),
			blocks("identity", "identityRef", "loadBalancerProfile", "autoscalerProfile", "additionalTags", "extensions[0].configurationSettings"),
			fieldsOf("[a]", "[b]", []string{"asoManagedClusterPatches", "apiServerAccessProfile.authorizedIPRanges",
				"virtualNetwork.subnet.serviceEndpoints", "virtualNetwork.subnet.privateEndpoints"}))},
		{[]string{"AzureManagedCluster", "AzureManagedClusterTemplate"}, "", isFree, texts("controlPlaneEndpoint.host")},
	} {
		c.run(t)
	}
}

func TestSelfManagedRows(t *testing.T) {
	cluster, machine, scaleSet := []string{"AzureCluster"}, []string{"AzureMachine"}, []string{"AzureMachinePool"}
	const (
		api, nodes = "networkSpec.apiServerLB.", "networkSpec.nodeOutboundLB."
		subnet     = "networkSpec.subnets[0]."
		ipv4       = "networkSpec: {subnets: [{name: s, role: node}]}"
		ipv6       = `networkSpec: {subnets: [{name: s, role: node, cidrBlocks: ["fd00::/64"]}]}`
		owned      = "networkSpec: {subnets: [{name: s, role: node}], vnet: {tags: {sigs.k8s.io_cluster-api-provider-azure_cluster_demo: owned}}}"
	)
	apiFields := slices.Concat(texts(api+"name", api+"sku", api+"type"), sizes(api+"idleTimeoutInMinutes"))
	nodeTexts, nodeTimeout := texts(nodes+"id", nodes+"name", nodes+"sku", nodes+"type"), sizes(nodes+"idleTimeoutInMinutes")
	nodeIPs := []field{{nodes + "frontendIPs", "[{name: a}]", "[{name: b}]"}}
	privateIPs := []field{{api + "frontendIPs", "[{name: public}, {privateIP: 10.0.0.1}]", "[{privateIP: 10.0.0.2}]"}}
	ranges := []field{{subnet + "cidrBlocks", "[10.7.0.0/16]", "[10.8.0.0/16]"}}
	for _, c := range []transitions{
		{[]string{"AzureClusterIdentity"}, "", isFixed, texts("type")},
		{[]string{"AzureClusterIdentity"}, "", isFree, texts("clientID", "tenantID")},

		{cluster, "", isFixedZero, slices.Concat(texts("resourceGroup", "subscriptionID", "location", "azureEnvironment", "networkSpec.privateDNSZoneName",
			"networkSpec.privateDNSZoneResourceGroup"), fieldsOf(`["1"]`, `["2"]`, []string{api + "availabilityZones", nodes + "availabilityZones"}))},
		{cluster, "", isFixed, slices.Concat(texts("networkSpec.privateDNSZone"), blocks("networkSpec.controlPlaneOutboundLB", "cloudProviderConfigOverrides"))},
		{cluster, "", isOnce, slices.Concat(texts("controlPlaneEndpoint.host", "networkSpec.controlPlaneOutboundLB.backendPool.name"),
			sizes("controlPlaneEndpoint.port"), blocks("bastionSpec.azureBastion"), apiFields)},
		{cluster, "controlPlaneEnabled: false", isFree, slices.Concat(apiFields, privateIPs)},
		{cluster, "networkSpec: {apiServerLB: {type: Internal}}", isBoth, privateIPs},
		{cluster, ipv6, isFixedZero, slices.Concat(nodeTexts, nodeIPs)},
		{cluster, strings.Replace(ipv6, "node", "cluster", 1), isFixed, nodeTimeout},
		{cluster, strings.Replace(ipv6, "node", "control-plane", 1), isFree, nodeTimeout},
		{cluster, strings.Replace(ipv6, "subnets", "nodeOutboundLB: {frontendIPsCount: 1}, subnets", 1), isFree, nodeIPs},
		{cluster, ipv4, isFree, slices.Concat(nodeTexts, nodeTimeout, nodeIPs, ranges, texts(subnet+"id", subnet+"natGateway.id", "networkSpec.vnet.id",
			api+"backendPool.name", nodes+"backendPool.name"), blocks("networkSpec.vnet.tags"), []field{{subnet + "securityGroup.securityRules", "[{name: a}]", "[{name: b}]"},
			{"networkSpec.vnet.cidrBlocks", "[a]", "[b]"}, {api + "frontendIPs", "[{publicIP: {name: a}}]", "[{publicIP: {name: a, dnsName: b}}]"}})},
		{cluster, ipv4, isFixedZero, texts(subnet + "securityGroup.name")},
		{cluster, ipv4, isOnce, texts(subnet+"routeTable.name", subnet+"natGateway.name")},
		{cluster, owned, isOnce, ranges},
		{[]string{"AzureClusterTemplate", "AzureMachineTemplate"}, "", isFixedZero, texts("location", "vmSize")},

		{machine, "", isFixed, slices.Concat(blocks("image", "osDisk", "systemAssignedIdentityRole", "spotVMOptions", "securityProfile"),
			texts("capacityReservationGroupID", "virtualMachineScaleSetID"), flags("disableExtensionOperations"))},
		{machine, "", isFixedZero, slices.Concat(texts("roleAssignmentName", "sshPublicKey", "identity"), flags("allocatePublicIP", "enableIPForwarding"),
			fieldsOf("[{size: 1}]", "[{size: 2}]", []string{"dataDisks", "userAssignedIdentities", "networkInterfaces"}))},
		{machine, "", isOnce, slices.Concat(blocks("diagnostics"), flags("disableVMBootstrapExtension"))},
		{machine, "", "add change zero", flags("acceleratedNetworking")},
		{machine, "", isBoth, texts("subnetName")},
		{machine, "networkInterfaces: [{}]", isOnce, texts("networkInterfaces[0].subnetName")},
		{machine, "networkInterfaces: [{}, {}]", isFixedZero, texts("networkInterfaces[1].subnetName")},
		{machine, "", isFree, slices.Concat(texts("vmSize", "failureDomain", "providerID"), blocks("additionalTags", "additionalCapabilities"),
			fieldsOf("[a]", "[b]", []string{"dnsServers", "vmExtensions"}))},
		{[]string{"AzureMachineTemplate"}, "", isOnce, texts("sshPublicKey")},

		{scaleSet, "identity: SystemAssigned", isOnce, slices.Concat(texts("systemAssignedIdentityRole.name"), flags("template.disableVMBootstrapExtension"))},
		{scaleSet, "template: {networkInterfaces: [{}]}", isFree, texts("systemAssignedIdentityRole.name", "location", "providerID", "template.networkInterfaces[0].subnetName")},
		{[]string{"AzureMachinePoolMachine"}, "", isOnce, texts("providerID")},
	} {
		c.run(t)
	}
}

func TestParticularUpdates(t *testing.T) {
	const cluster, machine = "AzureCluster", "AzureMachine"
	for _, c := range []struct {
		name, kind, old, now string
		// at is where the denial lies, or "" if the update is admitted.
		at string
	}{
		{"zones reordered", pool, `availabilityZones: ["1", "2"]`, `availabilityZones: ["2", "1"]`, ""},
		{"a zone repeated", pool, `availabilityZones: ["1"]`, `availabilityZones: ["1", "1"]`, "availabilityZones"},
		{"case counts", pool, "sku: a", "sku: A", "sku"},
		{"null is absent", pool, "maxPods: null", "", ""},
		{"an empty list inside", pool, "kubeletConfig: {}", "kubeletConfig: {allowedUnsafeSysctls: []}", ""},
		{"an explicit false inside", pool, "kubeletConfig: {}", "kubeletConfig: {failSwapOn: false}", "kubeletConfig.failSwapOn"},
		{"a reserved label", pool, "", "nodeLabels: {kubernetes.azure.company: a}", "nodeLabels"},
		{"a reserved label in a template", pool + "Template", "", "nodeLabels: {kubernetes.azure.com/a: b}", "nodeLabels"},
		{"a reserved label that was there", pool, "nodeLabels: {kubernetes.azure.com/a: b}", "nodeLabels: {kubernetes.azure.com/a: b, c: d}", ""},
		{"a mistyped value", pool, "availabilityZones: 1", "availabilityZones: {a: [2]}", "availabilityZones"},

		{"an upgrade by two minors", plane, "version: v1.31.9", "version: v1.33.0", ""},
		{"a downgrade", plane, "version: v1.33.10", "version: v1.33.9", "version"},
		{"a downgrade of a template", plane + "Template", "version: v1.33.0", "version: v1.32.9", "version"},
		{"the v left out", plane, "version: v1.33.2", "version: 1.33.2", ""},
		{"a release becomes its candidate", plane, "version: v1.33.2", "version: v1.33.2-rc.1", "version"},
		{"to an unparsable version", plane, "version: v1.33.2", "version: vnext", "version"},
		{"from an unparsable version", plane, "version: vnext", "version: v1.0.0", ""},
		{"overlay", plane, "", "networkPluginMode: overlay", ""},
		{"overlay with a policy", plane, "networkPolicy: calico", "networkPolicy: calico, networkPluginMode: overlay", "networkPluginMode"},
		{"leaving overlay", plane, "networkPolicy: calico, networkPluginMode: overlay", "networkPolicy: calico", ""},
		{"add-ons reordered and added", plane, "addonProfiles: [{name: a}, {name: b}]", "addonProfiles: [{name: c}, {name: b, enabled: false}, {name: a}]", ""},
		{"a disabled add-on dropped", plane, "addonProfiles: [{name: a}, {name: b, enabled: false}]", "addonProfiles: [{name: a}]", "addonProfiles"},
		{"local accounts without Entra ID", plane, "", "disableLocalAccounts: false", "disableLocalAccounts"},
		{"the issuer turned on", plane, "oidcIssuerProfile: {enabled: false}", "oidcIssuerProfile: {enabled: true}", ""},
		{"the issuer's block dropped", plane, "oidcIssuerProfile: {enabled: true}", "", "oidcIssuerProfile.enabled"},
		{"a fleet left", plane, "fleetsMember: {name: a}", "", ""},
		{"extensions reordered", plane, "extensions: [{name: a, version: x, scope: {scopeType: Cluster}}, {name: b, version: z}]",
			"extensions: [{name: c, identity: i}, {name: b, version: z}, {name: a, version: x, scope: {scopeType: Cluster}}]", ""},
		{"a moved extension changed", plane, "extensions: [{name: a, version: x}]", "extensions: [{name: b}, {name: a, version: z}]", "extensions[1].version"},
		{"a name used twice", plane, "extensions: [{name: a, version: x}, {name: a, version: z}]", "extensions: [{name: a, version: x}, {name: a, version: z}, 7]", ""},

		{"empty blocks", cluster, "networkSpec: {subnets: [{name: a}]}", `controlPlaneEndpoint: {host: "", port: 0}, bastionSpec: {},
			networkSpec: {subnets: [{name: a, natGateway: {name: "", ip: {name: ""}}, securityGroup: {name: ""}}]}`, ""},
		{"empty blocks in a bastion", cluster, "bastionSpec: {azureBastion: {}}",
			`bastionSpec: {azureBastion: {subnet: {natGateway: {name: "", ip: {name: ""}}, routeTable: {name: ""}}}}`, ""},
		{"subnets replaced", cluster, "networkSpec: {subnets: [{name: a, securityGroup: {name: a}}]}", "networkSpec: {subnets: [{name: b, securityGroup: {name: b}}]}", ""},
		{"a load balancer added with zones", cluster, "", `networkSpec: {nodeOutboundLB: {availabilityZones: ["1"]}, apiServerLB: {availabilityZones: ["1"]}}`, ""},
		{"a load balancer's zones reordered", cluster, `networkSpec: {nodeOutboundLB: {availabilityZones: ["1", "2"]}, apiServerLB: {availabilityZones: ["1", "2"]}}`,
			`networkSpec: {nodeOutboundLB: {availabilityZones: ["2", "1"]}, apiServerLB: {availabilityZones: ["2", "1"]}}`, ""},
		{"a frontend's private address", cluster, `networkSpec: {nodeOutboundLB: {frontendIPs: [{name: a}]}, subnets: [{role: node, cidrBlocks: ["::/0"]}]}`,
			`networkSpec: {nodeOutboundLB: {frontendIPs: [{name: a, privateIP: b}]}, subnets: [{role: node, cidrBlocks: ["::/0"]}]}`, ""},
		{"a price in canonical form", machine, `spotVMOptions: {maxPrice: "0.5"}`, "spotVMOptions: {maxPrice: 500m}", ""},
		{"another price", machine, `spotVMOptions: {maxPrice: "0.5"}`, "spotVMOptions: {maxPrice: 600m}", "spotVMOptions.maxPrice"},
		{"the legacy fields become an interface", machine, "subnetName: a, acceleratedNetworking: true",
			"networkInterfaces: [{subnetName: a, acceleratedNetworking: true, privateIPConfigs: 1}]", ""},
		{"the legacy subnet becomes another", machine, "subnetName: a", "networkInterfaces: [{subnetName: b}]", "networkInterfaces[0].subnetName"},
		{"an interface added", machine, "networkInterfaces: [{}]", "networkInterfaces: [{}, {}]", "networkInterfaces"},
		{"a template's dropped zeros", machine + "Template", "allocatePublicIP: false, additionalTags: {}, dataDisks: []", "", ""},
		{"a template made Spot", machine + "Template", "", "spotVMOptions: {}", "spotVMOptions"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := rule.Severity("")
			if c.at != "" {
				want = rule.Deny
			}
			change := changeOf(withSpec(t, c.kind, "{"+c.old+"}"), withSpec(t, c.kind, "{"+c.now+"}"))
			expect(t, c.kind, check(t, change), want, rootOf(c.kind)+"."+c.at)
		})
	}
}

func TestAutomaticUpgrade(t *testing.T) {
	old := build(t, plane, "spec: {version: v1.33.2}, status: {autoUpgradeVersion: v1.33.6}")
	for version, want := range map[string]rule.Severity{"1.33.2": "", "v1.33.5": rule.Deny, "v1.33.6": "", "v1.34.0": ""} {
		expect(t, version, check(t, changeOf(old, with(t, old, "spec.version", version))), want, "spec.version")
	}
}

func TestPrivateIPOfAPublicAPIServerWarns(t *testing.T) {
	const path = "spec.networkSpec.apiServerLB.frontendIPs"
	old := with(t, build(t, "AzureCluster", ""), path, "[{privateIP: 10.0.0.1}]")
	expect(t, "changed", check(t, changeOf(old, with(t, old, path, "[{privateIP: 10.0.0.2}]"))), rule.Warn, path)
	expect(t, "removed", check(t, changeOf(old, with(t, old, path, ""))), "", path)
}

func TestDefaultsAreNoChange(t *testing.T) {
	const (
		vm      = "{subnetName: s, acceleratedNetworking: true, osDisk: {}, dataDisks: [{}, {}], spotVMOptions: {}, image: {marketplace: {}}}"
		network = "{bastionSpec: {azureBastion: {}}, networkSpec: {controlPlaneOutboundLB: {}, nodeOutboundLB: {}, " +
			`subnets: [{name: a, role: node, cidrBlocks: ["fd00::/64"]}, {name: b, role: node}, {name: c, role: control-plane}]}}`
		aks = "{version: 1.33.2, resourceGroupName: rg, networkPluginMode: overlay, extensions: [{name: a, plan: {product: p}}]}"
	)
	for kind, spec := range map[string]string{
		pool: "{}", pool + "Template": "{}", plane: aks, plane + "Template": aks,
		"AzureCluster": network, "AzureClusterTemplate": network, "AzureMachine": vm, "AzureMachineTemplate": vm,
	} {
		written := withSpec(t, kind, spec)
		stored, err := defaults.Apply(written)
		if err != nil || stored == written {
			t.Fatalf("%s got no defaults: %v", kind, err)
		}
		expect(t, kind+" gains them", check(t, changeOf(written, stored)), "", "")
		expect(t, kind+" loses them", check(t, changeOf(stored, written)), "", "")
	}
}

func TestManifestsKeepTheDefaultsOfTheirCreation(t *testing.T) {
	manifest := func(spec string) *object.Object {
		o, err := defaults.Apply(withSpec(t, plane, spec))
		if err != nil {
			t.Fatal(err)
		}
		return o
	}
	for spec, at := range map[string]string{
		"{resourceGroupName: a, networkPluginMode: overlay}": "",
		"{resourceGroupName: b}":                             "spec.resourceGroupName",
		"{resourceGroupName: a, nodeResourceGroupName: b}":   "spec.nodeResourceGroupName",
	} {
		change := changeOf(manifest("{resourceGroupName: a}"), manifest(spec))
		change.FromFiles = true
		want := rule.Deny
		if at == "" {
			want = ""
		}
		expect(t, spec, check(t, change), want, at)
	}
}

func TestTopologyDryRun(t *testing.T) {
	for _, c := range []struct {
		kind              string
		dryRun, annotated bool
		want              rule.Severity
	}{
		{"AzureMachineTemplate", true, true, ""},
		{"AzureMachineTemplate", true, false, rule.Deny},
		{"AzureMachineTemplate", false, true, rule.Deny},
		{"AzureClusterTemplate", true, true, rule.Deny},
		{pool, true, true, rule.Deny},
	} {
		change := changeOf(withSpec(t, c.kind, "{sku: a}"), withSpec(t, c.kind, "{sku: b}"))
		if change.DryRun = c.dryRun; c.annotated {
			change.Object = with(t, change.Object, "metadata.annotations[topology.cluster.x-k8s.io/dry-run]", `""`)
		}
		expect(t, fmt.Sprint(c), check(t, change), c.want, "spec")
	}
}

func TestControllersNeedNoWebhook(t *testing.T) {
	written := map[string][]string{
		pool:                      {"subnetName", "providerIDList"},
		plane:                     {"controlPlaneEndpoint", "fleetsMember.name"},
		"AzureMachine":            {"providerID", "networkInterfaces"},
		"AzureMachinePool":        {"providerID", "providerIDList", "template.networkInterfaces"},
		"AzureMachinePoolMachine": {"providerID"},
		"AzureCluster": {"controlPlaneEndpoint.host", "controlPlaneEndpoint.port", "networkSpec.vnet.id", "networkSpec.subnets", "networkSpec.apiServerLB.frontendIPs",
			"networkSpec.apiServerLB.backendPool", "networkSpec.nodeOutboundLB.backendPool", "networkSpec.controlPlaneOutboundLB.backendPool.name"},
	}
	for _, table := range CAPZ() {
		for _, path := range written[table.kind.Kind] {
			old := withSpec(t, table.kind.Kind, "{}")
			change := changeOf(old, with(t, old, "spec."+path, "written"))
			for _, target := range table.Targets() {
				if !target.FailOpen && slices.ContainsFunc(target.Fields, change.Changed) {
					t.Errorf("a write to %s of %s fails closed", path, table.kind.Kind)
				}
			}
		}
	}
}

func TestFindingsAreBoundedAndKeepSecrets(t *testing.T) {
	var many strings.Builder
	for i := range 100 {
		fmt.Fprintf(&many, "key%d: 1, ", i)
	}
	if findings := check(t, changeOf(withSpec(t, pool, "{kubeletConfig: {}}"), withSpec(t, pool, "{kubeletConfig: {"+many.String()+"}}"))); len(findings) != 10 {
		t.Errorf("got %d findings, want 10", len(findings))
	}
	findings := check(t, changeOf(withSpec(t, plane, "{}"), withSpec(t, plane, `{httpProxyConfig: {httpProxy: "http://me:hunter2@proxy"}}`)))
	if len(findings) != 1 || strings.Contains(fmt.Sprint(findings), "hunter2") {
		t.Errorf("got %v, want one finding without the password", findings)
	}
}
