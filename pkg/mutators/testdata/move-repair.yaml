- name: other volumes keep their device names
  with: &paused {Cluster/demo: {spec.paused: true}}
  create: AWSMachinePool/p
  set:
    metadata.labels: &ours {cluster.x-k8s.io/cluster-name: demo}
    spec.awsLaunchTemplate: {rootVolume: {deviceName: /dev/sda1}, nonRootVolumes: [{deviceName: /dev/sdb}]}
  edits: {spec.awsLaunchTemplate.rootVolume.deviceName: null}

- name: a pool with no device name
  with: *paused
  create: AWSMachinePool/p
  set:
    metadata.labels: *ours
    spec.awsLaunchTemplate.rootVolume: {size: 8}

- name: a mistyped launch template
  with: *paused
  create: AWSMachinePool/p
  set:
    metadata.labels: *ours
    spec.awsLaunchTemplate: [7]

- name: AWSMachine with host affinity and no tenancy
  with: *paused
  create: AWSMachine/m
  set:
    metadata.labels: *ours
    spec: {hostAffinity: host}
  edits: {spec.hostAffinity: default}

- name: AWSMachine with host affinity and dedicated tenancy
  with: *paused
  create: AWSMachine/m
  set:
    metadata.labels: *ours
    spec: {hostAffinity: host, tenancy: dedicated}
  edits: {spec.hostAffinity: default}

- name: AWSMachine on a host
  with: *paused
  create: AWSMachine/m
  set:
    metadata.labels: *ours
    spec: {hostAffinity: host, tenancy: host}

- name: AWSMachineTemplate with host affinity and no tenancy
  with: *paused
  create: AWSMachineTemplate/m
  set:
    metadata.labels: *ours
    spec.template.spec: {hostAffinity: host}
  edits: {spec.template.spec.hostAffinity: default}

- name: AWSMachineTemplate with host affinity and dedicated tenancy
  with: *paused
  create: AWSMachineTemplate/m
  set:
    metadata.labels: *ours
    spec.template.spec: {hostAffinity: host, tenancy: dedicated}
  edits: {spec.template.spec.hostAffinity: default}

- name: AWSMachineTemplate on a host
  with: *paused
  create: AWSMachineTemplate/m
  set:
    metadata.labels: *ours
    spec.template.spec: {hostAffinity: host, tenancy: host}

- name: a range from IPAM
  with: *paused
  create: AWSCluster/demo
  set:
    metadata.labels: *ours
    spec.network.vpc: {id: vpc-1, cidrBlock: 10.0.0.0/16, ipamPool: {id: p}}
  edits: {spec.network.vpc.cidrBlock: null}

- name: a range of a VPC that is not made yet
  with: *paused
  create: AWSCluster/demo
  set:
    metadata.labels: *ours
    spec.network.vpc: {id: "", cidrBlock: 10.0.0.0/16, ipamPool: {id: p}}

- name: a range that the user chose
  with: *paused
  create: AWSCluster/demo
  set:
    metadata.labels: *ours
    spec.network.vpc: {id: vpc-1, cidrBlock: 10.0.0.0/16}

- name: an IPv6 range from IPAM
  with: *paused
  create: AWSManagedControlPlane/demo
  set:
    metadata.labels: *ours
    spec.network.vpc: {id: vpc-1, ipv6: {cidrBlock: "2001:db8::/56", poolId: p, ipamPool: {id: p}}}
  edits: {spec.network.vpc.ipv6: {ipamPool: {id: p}}}

- name: an IPv6 range of a VPC that is not made yet
  with: *paused
  create: AWSManagedControlPlane/demo
  set:
    metadata.labels: *ours
    spec.network.vpc: {ipv6: {cidrBlock: "2001:db8::/56", poolId: p, ipamPool: {id: p}}}

- name: an IPv6 range that the user chose
  with: *paused
  create: AWSManagedControlPlane/demo
  set:
    metadata.labels: *ours
    spec.network.vpc: {id: vpc-1, ipv6: {cidrBlock: "2001:db8::/56", poolId: p}}

- name: AzureManagedControlPlane with an endpoint
  with: *paused
  create: AzureManagedControlPlane/demo
  set:
    metadata.labels: *ours
    spec.controlPlaneEndpoint: {host: demo.example.com, port: 443}
  edits: {spec.controlPlaneEndpoint: null}

- name: AzureManagedControlPlane with an empty endpoint
  with: *paused
  create: AzureManagedControlPlane/demo
  set:
    metadata.labels: *ours
    spec.controlPlaneEndpoint: {host: "", port: 0}

- name: AzureManagedCluster with an endpoint
  with: *paused
  create: AzureManagedCluster/demo
  set:
    metadata.labels: *ours
    spec.controlPlaneEndpoint: {host: demo.example.com, port: 443}
  edits: {spec.controlPlaneEndpoint: null}

- name: AzureManagedCluster with an empty endpoint
  with: *paused
  create: AzureManagedCluster/demo
  set:
    metadata.labels: *ours
    spec.controlPlaneEndpoint: {host: "", port: 0}

- name: a configured row sets a value
  with: *paused
  settings:
    extraRows: [{group: example.com, kind: Box, path: 'spec.disks[0].size', value: 0, when: [{path: spec.fixed, notEquals: true}]}]
  create: Box.example.com/b
  set:
    metadata.labels: *ours
    spec.disks: [{size: 5}]
  edits: {'spec.disks[0].size': 0}

- name: a configured row whose test fails
  with: *paused
  settings:
    extraRows: [{group: example.com, kind: Box, path: 'spec.disks[0].size', value: 0, when: [{path: spec.fixed, notEquals: true}]}]
  create: Box.example.com/b
  set:
    metadata.labels: *ours
    spec: {fixed: true, disks: [{size: 5}]}

- name: a configured row adds no field
  with: *paused
  settings:
    extraRows: [{group: example.com, kind: Box, path: 'spec.disks[0].size', value: 0, when: [{path: spec.fixed, notEquals: true}]}]
  create: Box.example.com/b
  set:
    metadata.labels: *ours
    spec.disks: [{}]

- name: an inherited subnet name that every release refuses
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedControlPlane/demo: {spec.virtualNetwork.subnet.name: nodes_}
  create: AzureManagedMachinePool/demo-sys
  set: {spec.subnetName: nodes_}
  edits: {spec.subnetName: null}

- name: an inherited subnet name that old releases refuse
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedControlPlane/demo: {spec.virtualNetwork.subnet.name: a.b}
  create: AzureManagedMachinePool/demo-sys
  set: {spec.subnetName: a.b}
  edits: {spec.subnetName: null}

- name: an inherited subnet name that every release accepts
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedControlPlane/demo: {spec.virtualNetwork.subnet.name: a-b}
  create: AzureManagedMachinePool/demo-sys
  set: {spec.subnetName: a-b}

- name: a subnet of the pool's own
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedControlPlane/demo: {spec.virtualNetwork.subnet.name: a.b}
  create: AzureManagedMachinePool/demo-sys
  set: {spec.subnetName: a.c}

- name: a subnet name with no control plane to compare
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedControlPlane/demo: {spec.virtualNetwork.subnet.name: a.b}
  without: [AzureManagedControlPlane/demo]
  create: AzureManagedMachinePool/demo-sys
  set: {spec.subnetName: a.b}

- name: a subnet named after the control plane by default
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true, spec.controlPlaneRef.name: x}
    AzureManagedControlPlane/x: {spec.version: v1.33.2}
  create: AzureManagedMachinePool/demo-sys
  set: {spec.subnetName: x}
  edits: {spec.subnetName: null}

- name: a restore with no Cluster yet
  create: AWSMachine/m
  set: {metadata.labels: {velero.io/restore-name: r}, spec.hostAffinity: host}
  edits: {spec.hostAffinity: default}

- name: no Cluster and no restore
  create: AWSMachine/m
  set: {metadata.labels: *ours, spec.hostAffinity: host}

- name: an update under a paused Cluster
  with:
    Cluster/demo: {spec.paused: true}
    AWSMachine/m: {metadata.labels: *ours}
  update: AWSMachine/m
  set: {spec.hostAffinity: host}
