# This file sets every key of the configuration to something other than its default.
apiVersion: capz-guard/v1
kind: Config
rules:
  system-pool: {allowWhilePaused: true}
  aks-limits: {maxPools: 2}
  cloud-environment: {asoClouds: [AzureChinaCloud]}
  pool-sync: {capzUser: our-capz}
  version-skew: {mode: warn}
  aso-cloud: {mode: "on"}
  immutable-fields:
    extraRows:
      - {group: example.com, kind: Box, resource: boxen, path: spec.fixed, rule: fixed}
      - {group: example.com, kind: Box, resource: boxen, path: spec.once, rule: once}
      - {group: example.com, kind: Box, resource: boxen, path: spec.keep, rule: keep}
      - {group: example.com, kind: Box, resource: boxen, path: spec.both, rule: both}
  move-repair:
    extraRows:
      - group: example.com
        kind: Box
        resource: boxen
        path: spec.address
        value: none
        when: [{path: spec.addressing, equals: Dynamic}, {path: spec.pinned, notEquals: true}]
      - {group: example.com, kind: Box, resource: boxen, path: spec.device}
customRules:
  - id: small-crates
    match: [{group: example.com, kind: Crate, resource: crateses}]
    fields: [spec.size]
    expression: object.spec.size < 10 || (cluster != null && phase == "Paused")
    path: spec.size
    message: the crate is too large
    remedy: take two
  - id: keep-crates
    match: [{group: example.com, kind: Crate, resource: crateses}]
    operations: [DELETE]
    expression: oldObject.spec.size == 0
    message: the crate is not empty
    severity: warn
namespaces:
  - names: [by-name]
    rules:
      small-crates: {mode: warn}
  - selector:
      matchLabels: {tier: dev}
      matchExpressions: [{key: team, operator: In, values: [a]}]
    rules:
      small-crates: {mode: audit}
overrides:
  maxDuration: 72h
