package defaults

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// fields maps field paths to JSON values.
type fields map[string]string

// below returns the fields of several sets, each with a prefix to its path.
func below(prefix string, sets ...fields) fields {
	all := fields{}
	for _, set := range sets {
		for path, value := range set {
			all[strings.TrimPrefix(prefix+"."+path, ".")] = value
		}
	}
	return all
}

// crdDefaults lists, by kind, every default that CAPZ's CRDs declare.
func crdDefaults() map[string]fields {
	pool := fields{"osDiskType": `"Managed"`, "osType": `"Linux"`, "scaleDownMode": `"Delete"`}
	plane := below("", below("autoscalerProfile", fields{
		"balanceSimilarNodeGroups": `"false"`, "expander": `"random"`, "maxEmptyBulkDelete": `"10"`, "maxGracefulTerminationSec": `"600"`,
		"maxNodeProvisionTime": `"15m"`, "maxTotalUnreadyPercentage": `"45"`, "newPodScaleUpDelay": `"0s"`, "okTotalUnreadyCount": `"3"`,
		"scaleDownDelayAfterAdd": `"10m"`, "scaleDownDelayAfterDelete": `"10s"`, "scaleDownDelayAfterFailure": `"3m"`,
		"scaleDownUnneededTime": `"10m"`, "scaleDownUnreadyTime": `"20m"`, "scaleDownUtilizationThreshold": `"0.5"`,
		"scanInterval": `"10s"`, "skipNodesWithLocalStorage": `"false"`, "skipNodesWithSystemPods": `"true"`,
	}), fields{
		"enablePreviewFeatures": "false", "extensions[0].autoUpgradeMinorVersion": "true", "fleetsMember.group": `"default"`,
		"identity.type": `"SystemAssigned"`, "loadBalancerSKU": `"Standard"`, "networkPlugin": `"azure"`, "oidcIssuerProfile.enabled": "false",
		"securityProfile.azureKeyVaultKms.keyVaultNetworkAccess": `"Public"`, "sku.tier": `"Free"`,
		"virtualNetwork.cidrBlock": `"10.0.0.0/8"`, "virtualNetwork.subnet.cidrBlock": `"10.240.0.0/16"`,
	})
	allow := fields{"securityGroup.securityRules[0].action": `"Allow"`}
	network := below("", below("bastionSpec.azureBastion.subnet", allow), below("networkSpec.subnets[0]", allow))
	identity := fields{"identity": `"None"`}
	vm := fields{"image.marketplace.thirdPartyImage": "false", "osDisk.cachingType": `"None"`, "osDisk.osType": `"Linux"`}

	return map[string]fields{
		"AzureManagedMachinePool":          below(spec, pool),
		"AzureManagedMachinePoolTemplate":  below(templateSpec, pool),
		"AzureManagedControlPlane":         below(spec, plane),
		"AzureManagedControlPlaneTemplate": below(templateSpec, plane),
		"AzureClusterTemplate":             below(templateSpec, network),
		"AzureMachine":                     below(spec, identity, vm),
		"AzureMachineTemplate":             below(templateSpec, identity, vm),
		"AzureCluster": below(spec, network, fields{"controlPlaneEnabled": "true"},
			below("bastionSpec.azureBastion", fields{"enableTunneling": "false", "sku": `"Basic"`})),
		"AzureMachinePool": below(spec, identity, below("template", vm), fields{
			"orchestrationMode": `"Uniform"`, "strategy.type": `"RollingUpdate"`,
			"strategy": `{"rollingUpdate":{"deletePolicy":"Oldest","maxSurge":1,"maxUnavailable":0},"type":"RollingUpdate"}`,
		}, below("strategy.rollingUpdate", fields{"deletePolicy": `"Oldest"`, "maxSurge": "1", "maxUnavailable": "0"})),
	}
}

// TestCRDs checks that Apply gives each default of crdDefaults. Where CAPZ's own
// CRDs lie beside the checkout, it also checks that list against them.
func TestCRDs(t *testing.T) {
	listed := crdDefaults()
	for kind, defaults := range listed {
		for path, want := range defaults {
			got, err := Apply(build(t, kind, "", enclosingSpec(path)))
			if err != nil {
				t.Fatal(err)
			}
			if !got.Get(path).Equal(object.MustParse(want)) {
				t.Errorf("%s %s: got %s, but the CRD has %s", kind, path, got.Get(path), want)
			}
		}
	}

	files, err := filepath.Glob("../../../../shared/upstream/crds/infrastructure.cluster.x-k8s.io_azure*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		crd := parse(t, string(text))
		kind := crd.Get("spec.names.kind").Text()
		for _, version := range crd.Get("spec.versions").Items() {
			declared := fields{}
			declared.addDefaults(version.Get("schema.openAPIV3Schema.properties.spec"), spec)
			if !maps.Equal(declared, listed[kind]) {
				t.Errorf("%s %s:\nthe CRD has  %v\nthe list has %v", kind, version.Field("name"), declared, listed[kind])
			}
		}
	}
}

// enclosingSpec returns the least spec that has a field's parent.
func enclosingSpec(path string) string {
	text, steps := "@", strings.Split(path, ".")
	for _, step := range steps[1 : len(steps)-1] {
		if name, isList := strings.CutSuffix(step, "[0]"); isList {
			text = strings.Replace(text, "@", "{"+name+": [@]}", 1)
		} else {
			text = strings.Replace(text, "@", "{"+name+": @}", 1)
		}
	}
	return strings.Replace(text, "@", "{}", 1)
}

// addDefaults adds the defaults that a schema declares below a path.
func (f fields) addDefaults(schema object.Value, path string) {
	for name, property := range schema.Field("properties").Fields() {
		if value := property.Field("default"); value.Exists() {
			f[path+"."+name] = string(value.Raw())
		}
		f.addDefaults(property, path+"."+name)
	}
	if items := schema.Field("items"); items.Exists() {
		f.addDefaults(items, path+"[0]")
	}
}
