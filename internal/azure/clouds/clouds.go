// Package clouds lists the values of CAPZ's spec.azureEnvironment, with their addresses.
package clouds

import "slices"

// Public is the cloud of a cluster that names none.
const Public = "AzurePublicCloud"

// The keys that tell Azure Service Operator of a cloud. A Secret needs all three or none.
const (
	EndpointKey      = "AZURE_RESOURCE_MANAGER_ENDPOINT"
	AudienceKey      = "AZURE_RESOURCE_MANAGER_AUDIENCE"
	AuthorityHostKey = "AZURE_AUTHORITY_HOST"
)

// Cloud is one Azure cloud.
type Cloud struct{ Name, Endpoint, Audience, AuthorityHost string }

var clouds = []Cloud{
	{Public, "https://management.azure.com", "https://management.core.windows.net/", "https://login.microsoftonline.com/"},
	{"AzureUSGovernmentCloud", "https://management.usgovcloudapi.net", "https://management.core.usgovcloudapi.net/", "https://login.microsoftonline.us/"},
	{"AzureChinaCloud", "https://management.chinacloudapi.cn", "https://management.core.chinacloudapi.cn/", "https://login.chinacloudapi.cn/"},
	{"AzureGermanCloud", "https://management.microsoftazure.de/", "https://management.microsoftazure.de/", "https://login.microsoftonline.de/"},
}

// All lists the clouds that CAPZ knows.
func All() []Cloud { return slices.Clone(clouds) }

// Names lists their names.
func Names() (names []string) {
	for _, cloud := range clouds {
		names = append(names, cloud.Name)
	}
	return names
}

// Named returns the cloud of exactly this name.
func Named(name string) (Cloud, bool) {
	if i := slices.IndexFunc(clouds, func(c Cloud) bool { return c.Name == name }); i >= 0 {
		return clouds[i], true
	}
	return Cloud{}, false
}
