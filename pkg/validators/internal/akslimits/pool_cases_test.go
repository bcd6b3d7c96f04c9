package akslimits

const (
	prefixID  = "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/rg/providers/Microsoft.Network/publicIPPrefixes/out"
	oneTaint  = "taints: [{key: a, value: b, effect: NoSchedule}]"
	autoscale = "enableAutoScaling: true, minCount: 2, maxCount: 5"
)

// poolCases hold in both APIs.
var poolCases = []fieldCase{
	{field: "maxPods", deny: values{"9", "251", "30.5", `"30"`}, pass: values{"10", "250"}},
	{field: "osType", beside: "mode: System", deny: values{"Windows"}, pass: values{"Linux", "null"}},
	{field: "osType", deny: values{"7"}, pass: values{"Windows"}},
	{field: "scaleSetPriority", beside: "mode: System", deny: values{"Spot", "true"}, pass: values{"Regular"}},
	{field: "spotMaxPrice", beside: "scaleSetPriority: Spot", deny: values{"0", "-2", "-0.5", "0.000001", "0.123456", "cheap"},
		pass: values{"-1", "0.00001", "0.98765", "3", "120.12345"}},
	{field: "spotMaxPrice", pass: values{"0"}},
	{field: "linuxOSConfig", beside: "osType: Windows", deny: values{"{transparentHugePageEnabled: never}"}, pass: values{"{}"}},
	{field: "linuxOSConfig", pass: values{"{transparentHugePageEnabled: never}"}},
	{field: "scaleDownMode", beside: "osDiskType: Ephemeral", deny: values{"[]"}, warn: values{"Deallocate"}, pass: values{"Delete"}},
	{field: "scaleDownMode", pass: values{"Deallocate"}},
	{field: "nodeLabels", deny: values{"{kubernetes.azure.com/mode: x}"}, warn: values{"{kubernetes.io/role: x}"},
		pass: values{"{example.com/kubernetes.azure.com: x, node-role.kubernetes.io/x: y}"}},
}

var classicPoolCases = []fieldCase{
	{field: "mode", deny: values{"null", "system", "Gateway"}, pass: values{"System", "User"}},
	{field: "sku", deny: values{"null"}, pass: values{"Standard_B2s"}},
	{field: "sku", beside: "mode: System", warn: values{"Standard_B2s", "standard_b4ms"}, pass: values{"Standard_D2s_v3"}},
	{field: "osDiskType", deny: values{"Premium"}, pass: values{"Ephemeral", "Managed", "null"}},
	{field: "kubeletDiskType", deny: values{"Data"}, pass: values{"OS", "Temporary"}},
	{field: "taints[0].key", beside: oneTaint, deny: values{"null"}},
	{field: "taints[0].value", beside: oneTaint, deny: values{"null"}, pass: values{`""`}},
	{field: "taints[0].effect", beside: oneTaint, deny: values{"null", "Never"}, pass: values{"NoExecute", "PreferNoSchedule"}},
	{field: "taints", beside: "mode: System", suffix: "[0]", deny: values{"[{key: a, value: b, effect: NoExecute}]"},
		pass: values{"[{key: CriticalAddonsOnly, value: b, effect: NoExecute}]", "[{key: a, value: b, effect: PreferNoSchedule}]"}},
	{field: "name", deny: values{"Apps", "1a", "a-b", "abcdefghijklm", "é"}, pass: values{"a", "abcdefghijk1"}},
	{field: "name", beside: "osType: Windows", deny: values{"abcdefg"}, pass: values{"abcdef"}},
	{field: "/metadata.name", beside: `name: ""`, deny: values{"demo-apps"}},
	{field: "nodeLabels", deny: values{"{kubernetes.azure.company: x}"}},
	{field: "nodePublicIPPrefixID", beside: "enableNodePublicIP: true", deny: values{"out", "/subscriptions/x/resourceGroups/rg/providers/Microsoft.Network/publicIPPrefixes/out"},
		pass: values{prefixID, prefixID[1:], "/SUBSCRIPTIONS" + prefixID[14:]}},
	{field: "nodePublicIPPrefixID", deny: values{prefixID}},
	{field: "subnetName", deny: values{"a", "-ab", "ab.", "a/b", letters(81)}, pass: values{"ab", "A.b_c-1", letters(80)}},
	{field: "kubeletConfig.cpuCfsQuotaPeriod", deny: values{"1s"}, pass: values{"100ms"}},
	{field: "kubeletConfig.imageGcHighThreshold", deny: values{"-1", "101"}, pass: values{"0", "100"}},
	{field: "kubeletConfig.imageGcLowThreshold", deny: values{"-1", "101"}, pass: values{"0", "100"}},
	{field: "kubeletConfig.imageGcLowThreshold", beside: "kubeletConfig.imageGcHighThreshold: 70", deny: values{"71"}, pass: values{"70"}},
	{field: "kubeletConfig.containerLogMaxFiles", deny: values{"1"}, pass: values{"2"}},
	{field: "kubeletConfig.podMaxPids", deny: values{"-2"}, pass: values{"-1"}},
	{field: "kubeletConfig.allowedUnsafeSysctls", suffix: "[1]", deny: values{"[net.*, net.]", "[net.*, kernel.semx]", "[net.*, vm.swappiness]"},
		pass: values{"[kernel.sem, kernel.shm*, kernel.msgmax, fs.mqueue.*, net.core.somaxconn]"}},
	{field: "linuxOSConfig.swapFileSizeMB", beside: "kubeletConfig.failSwapOn: false", deny: values{"0"}, pass: values{"1"}},
	{field: "linuxOSConfig.swapFileSizeMB", beside: "kubeletConfig.failSwapOn: true", deny: values{"1"}},
	{field: "linuxOSConfig.swapFileSizeMB", deny: values{"1"}},
	{field: "linuxOSConfig.sysctls.netIpv4IPLocalPortRange",
		deny: values{"1023 40000", "61000 65000", "1024 32767", "1024 65001", "40001 40000", `"1024"`, "1024  40000"},
		pass: values{"1024 32768", "60999 65000", "40000 40000"}},
	{field: "scaling.minSize", beside: "scaling.maxSize: 5", deny: values{"null", "-1", "6"}, pass: values{"0", "5"}},
	{field: "scaling.maxSize", beside: "scaling.minSize: 1", deny: values{"null", "1001"}, pass: values{"1", "1000"}},
	{field: "scaling.maxSize", beside: `scaling.minSize: 1, asoManagedClustersAgentPoolPatches: ['{"spec":{"maxCount":5}}']`, pass: values{"null"}},
	{field: "spotMaxPrice", beside: "scaleSetPriority: Spot", deny: values{"1u", `"1e999999999"`, "NaN"}, pass: values{`"-1"`, `"0.5"`, "500m", "10u"}},
}

var asoPoolCases = []fieldCase{
	{field: "azureName", deny: values{"Apps", "1a", "a-b", "abcdefghijklm", "12"}, pass: values{"a", "abcdefghijk1"}},
	{field: "azureName", beside: "osType: Windows", deny: values{"abcdefg"}, pass: values{"abcdef"}},
	{field: "/metadata.name", beside: "azureName: null", deny: values{"demo-apps"}, pass: values{"apps", "null"}},
	{field: "/apiVersion", beside: "maxPods: 1", pass: values{"example.com/v1", "containerservice.azure.com.example/v1", "null", "3"}},
	{field: "/spec", beside: "/metadata.name: apps", pass: values{"null", "[]", "text"}},
	{field: "mode", deny: values{"[System]"}, pass: values{"Gateway", "null"}},
	{field: "vmSize", beside: "mode: System", deny: values{"4"}, warn: values{"Standard_B2s"}, pass: values{"Standard_D2s_v3"}},
	{field: "osDiskType", deny: values{"{}"}},
	{field: "orchestratorVersion", deny: values{"1.33"}, pass: values{`"1.33"`}},
	{field: "count", deny: values{"-1", "1001", `"3"`, "1e30"}, pass: values{"0", "1000"}},
	{field: "count", beside: autoscale, warn: values{"1", "6"}, pass: values{"2", "5"}},
	{field: "minCount", beside: autoscale, deny: values{"null", "-1", "6", `"1"`}, pass: values{"0", "5"}},
	{field: "maxCount", beside: autoscale, deny: values{"null", "1001", `"9"`}, pass: values{"2", "1000"}},
	{field: "minCount", beside: "enableAutoScaling: false, maxCount: 1", pass: values{"2"}},
	{field: "enableAutoScaling", beside: "virtualMachinesProfile: {}", deny: values{`"true"`}, pass: values{"true"}},
	{field: "nodeLabels", deny: values{"[a]"}, pass: values{"{kubernetes.azure.com/scalesetpriority: spot}"}},
	{field: "linuxOSConfig", deny: values{"swap"}},
	{field: "nodeTaints", deny: values{`"a=b:NoSchedule"`}, pass: values{`["a=b:NoSchedule"]`}},
	{field: "nodeTaints", beside: "mode: System", suffix: "[0]", deny: values{`["a=b:NoSchedule"]`, `["a=CriticalAddonsOnly:NoExecute"]`, "[{key: a}]"},
		pass: values{`["CriticalAddonsOnly=true:NoSchedule", "CriticalAddonsOnly:NoExecute", "a=b:PreferNoSchedule"]`}},
	{field: "scaleSetEvictionPolicy", deny: values{"Delete"}},
	{field: "scaleSetEvictionPolicy", beside: "scaleSetPriority: Spot", deny: values{"1"}, pass: values{"Deallocate"}},
}
