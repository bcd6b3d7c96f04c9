# Cases for `promtool test rules`. The test writes rules.json from the rendered chart.
# Series have a sample a minute: "1x9" is ten samples of 1, and "_x9" nine missing ones.
rule_files: [rules.json]
evaluation_interval: 1m
tests:
  - name: one replica stops being ready, then the other, then one recovers
    interval: 1m
    input_series:
      - series: capz_guard_ready{job="capz-guard", service="capz-guard-metrics", pod="a"}
        values: 1x4 0x14 1x5
      - series: capz_guard_ready{job="capz-guard", service="capz-guard-metrics", pod="b"}
        values: 1x9 0x15
    alert_rule_test:
      - {alertname: CapzGuardNoReadyReplica, eval_time: 9m, exp_alerts: []}
      - {alertname: CapzGuardNoReadyReplica, eval_time: 11m, exp_alerts: []}
      - alertname: CapzGuardNoReadyReplica
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: capz-guard-system}
            exp_annotations:
              summary: No replica of capz-guard is ready.
              description: "Guarded changes are being refused, unless it is only the scrape that fails."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardnoreadyreplica
      - {alertname: CapzGuardNoReadyReplica, eval_time: 21m, exp_alerts: []}

  - name: every pod is gone
    interval: 1m
    input_series:
      - series: capz_guard_ready{job="capz-guard", service="capz-guard-metrics", pod="a"}
        values: 1x4 stale
    alert_rule_test:
      - alertname: CapzGuardNoReadyReplica
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: capz-guard-system}
            exp_annotations:
              summary: No replica of capz-guard is ready.
              description: "Guarded changes are being refused, unless it is only the scrape that fails."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardnoreadyreplica

  - name: a burst of errors in a series that is new
    interval: 1m
    input_series:
      - series: capz_guard_requests_total{job="capz-guard", service="capz-guard-metrics", pod="a", result="allowed", phase="Active"}
        values: 0+10x45
      - series: capz_guard_requests_total{job="capz-guard", service="capz-guard-metrics", pod="a", result="error", phase="Active"}
        values: _x20 3x25
    alert_rule_test:
      - {alertname: CapzGuardRequestErrors, eval_time: 19m, exp_alerts: []}
      - alertname: CapzGuardRequestErrors
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system}
            exp_annotations:
              summary: capz-guard cannot judge some requests.
              description: "3 requests in 10 minutes got an error in place of a verdict."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardrequesterrors
      - {alertname: CapzGuardRequestErrors, eval_time: 32m, exp_alerts: []}

  - name: one error on a quiet day, and denials, which are no errors
    interval: 1m
    input_series:
      - series: capz_guard_requests_total{job="capz-guard", service="capz-guard-metrics", pod="a", result="denied", phase="Active"}
        values: 0+1x30
      - series: capz_guard_requests_total{job="capz-guard", service="capz-guard-metrics", pod="a", result="error", phase="Active"}
        values: _x20 1x10
    alert_rule_test:
      - {alertname: CapzGuardRequestErrors, eval_time: 26m, exp_alerts: []}

  - name: a few errors among very many requests
    interval: 1m
    input_series:
      - series: capz_guard_requests_total{job="capz-guard", service="capz-guard-metrics", pod="a", result="allowed", phase="Active"}
        values: 0+1000x30
      - series: capz_guard_requests_total{job="capz-guard", service="capz-guard-metrics", pod="a", result="error", phase="Active"}
        values: 0+1x30
    alert_rule_test:
      - {alertname: CapzGuardRequestErrors, eval_time: 26m, exp_alerts: []}

  - name: answers turn slow
    interval: 1m
    input_series:
      - series: capz_guard_request_duration_seconds_bucket{job="capz-guard", service="capz-guard-metrics", pod="a", route="validate", le="0.5"}
        values: 0+100x20 2000x19
      - series: capz_guard_request_duration_seconds_bucket{job="capz-guard", service="capz-guard-metrics", pod="a", route="validate", le="2.5"}
        values: 0+100x40
      - series: capz_guard_request_duration_seconds_bucket{job="capz-guard", service="capz-guard-metrics", pod="a", route="validate", le="+Inf"}
        values: 0+100x40
    alert_rule_test:
      - {alertname: CapzGuardSlowResponses, eval_time: 20m, exp_alerts: []}
      - {alertname: CapzGuardSlowResponses, eval_time: 25m, exp_alerts: []}
      - alertname: CapzGuardSlowResponses
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system, route: validate}
            exp_annotations:
              summary: capz-guard is answering slowly.
              description: "The 99th percentile of /validate is 2.48s. The API server gives up after 5s."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardslowresponses

  - name: one slow answer, then silence
    interval: 1m
    input_series:
      - series: capz_guard_request_duration_seconds_bucket{job="capz-guard", service="capz-guard-metrics", pod="a", route="validate", le="0.5"}
        values: 0x20
      - series: capz_guard_request_duration_seconds_bucket{job="capz-guard", service="capz-guard-metrics", pod="a", route="validate", le="2.5"}
        values: 0 0 1x18
      - series: capz_guard_request_duration_seconds_bucket{job="capz-guard", service="capz-guard-metrics", pod="a", route="validate", le="+Inf"}
        values: 0 0 1x18
    alert_rule_test:
      - {alertname: CapzGuardSlowResponses, eval_time: 5m, exp_alerts: []}
      - {alertname: CapzGuardSlowResponses, eval_time: 13m, exp_alerts: []}

  - name: one replica misses the renewal
    interval: 1m
    input_series:
      - series: capz_guard_certificate_expiry_timestamp_seconds{job="capz-guard", service="capz-guard-metrics", pod="a"}
        values: 605400x30
      - series: capz_guard_certificate_expiry_timestamp_seconds{job="capz-guard", service="capz-guard-metrics", pod="b"}
        values: 2592000x30
    alert_rule_test:
      - {alertname: CapzGuardCertificateExpiring, eval_time: 9m, exp_alerts: []}
      - alertname: CapzGuardCertificateExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: capz-guard-system}
            exp_annotations:
              summary: The certificate of capz-guard has not been renewed.
              description: "A replica's certificate has 6d 23h 50m 0s left. Once it expires, guarded changes are refused."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardcertificateexpiring

  - name: one replica loses a watch and regains it
    interval: 1m
    input_series:
      - series: capz_guard_cache_stale_seconds{job="capz-guard", service="capz-guard-metrics", pod="a", kind="Cluster"}
        values: 0+60x10 0x5
      - series: capz_guard_cache_stale_seconds{job="capz-guard", service="capz-guard-metrics", pod="b", kind="Cluster"}
        values: 0x15
    alert_rule_test:
      - {alertname: CapzGuardCacheStale, eval_time: 4m, exp_alerts: []}
      - alertname: CapzGuardCacheStale
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system, kind: Cluster}
            exp_annotations:
              summary: A cache of capz-guard is out of date.
              description: "A replica has had no working watch of Cluster for 8m 0s."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardcachestale
      - {alertname: CapzGuardCacheStale, eval_time: 12m, exp_alerts: []}

  - name: a bad file is corrected
    interval: 1m
    input_series:
      - series: capz_guard_config_valid{job="capz-guard", service="capz-guard-metrics", pod="a"}
        values: 1x4 0x4 1x4
      - series: capz_guard_config_valid{job="capz-guard", service="capz-guard-metrics", pod="b"}
        values: 1x14
    alert_rule_test:
      - {alertname: CapzGuardConfigurationRejected, eval_time: 4m, exp_alerts: []}
      - alertname: CapzGuardConfigurationRejected
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system}
            exp_annotations:
              summary: capz-guard has rejected its configuration.
              description: "Running replicas keep the last good one, but a new pod will not start."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardconfigurationrejected
      - {alertname: CapzGuardConfigurationRejected, eval_time: 11m, exp_alerts: []}

  - name: the API server's first call that fails open
    interval: 1m
    input_series:
      - series: apiserver_admission_webhook_fail_open_count{name="advise.validate.capz-guard"}
        values: _x20 1x20
      - series: apiserver_admission_webhook_fail_open_count{name="another.example.com"}
        values: 0+1x40
    alert_rule_test:
      - {alertname: CapzGuardFailedOpen, eval_time: 19m, exp_alerts: []}
      - alertname: CapzGuardFailedOpen
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system, name: advise.validate.capz-guard}
            exp_annotations:
              summary: Requests were admitted without a check by capz-guard.
              description: "Requests that passed advise.validate.capz-guard unchecked in 15 minutes: 1."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardfailedopen
      - {alertname: CapzGuardFailedOpen, eval_time: 37m, exp_alerts: []}

  - name: a rule that is skipped
    interval: 1m
    input_series:
      - series: capz_guard_rule_failures_total{job="capz-guard", service="capz-guard-metrics", pod="a", rule="provider-id", failed_open="true"}
        values: 0x19 2x5
      - series: capz_guard_rule_failures_total{job="capz-guard", service="capz-guard-metrics", pod="a", rule="system-pool", failed_open="false"}
        values: 0+1x25
    alert_rule_test:
      - {alertname: CapzGuardFailedOpen, eval_time: 19m, exp_alerts: []}
      - alertname: CapzGuardFailedOpen
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system, rule: provider-id}
            exp_annotations:
              summary: Requests were admitted without a check by capz-guard.
              description: "Requests that passed provider-id unchecked in 15 minutes: 2."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardfailedopen

  - name: a controller at its longest back-off, reaching each replica in turn, counted from its first try
    interval: 1m
    input_series:
      - series: capz_guard_denials_total{job="capz-guard", service="capz-guard-metrics", pod="a", namespace="team", rule="system-pool", kind="MachinePool", operation="DELETE", dry_run="false"}
        values: _x10 1x33 2x33 3x40
      - series: capz_guard_denials_total{job="capz-guard", service="capz-guard-metrics", pod="b", namespace="team", rule="system-pool", kind="MachinePool", operation="DELETE", dry_run="false"}
        values: _x27 1x33 2x60
    alert_rule_test:
      - {alertname: CapzGuardRepeatedDenials, eval_time: 69m, exp_alerts: []}
      - alertname: CapzGuardRepeatedDenials
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: team, rule: system-pool, kind: MachinePool, operation: DELETE}
            exp_annotations:
              summary: Something keeps retrying a change that capz-guard refuses.
              description: "For an hour, system-pool has been refusing DELETE of MachinePool in team."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardrepeateddenials
      - {alertname: CapzGuardRepeatedDenials, eval_time: 100m, exp_alerts: []}

  - name: a person who tries three times and gives up
    interval: 1m
    input_series:
      - series: capz_guard_denials_total{job="capz-guard", service="capz-guard-metrics", pod="a", namespace="team", rule="system-pool", kind="MachinePool", operation="DELETE", dry_run="false"}
        values: _x10 1x4 2x4 3x80
    alert_rule_test:
      - {alertname: CapzGuardRepeatedDenials, eval_time: 71m, exp_alerts: []}
      - {alertname: CapzGuardRepeatedDenials, eval_time: 90m, exp_alerts: []}

  - name: a cluster is briefly without a System pool, then for good
    interval: 1m
    input_series:
      - series: capz_guard_clusters_without_system_pool{job="capz-guard", service="capz-guard-metrics", pod="a"}
        values: 0 1x9 0x4 1x20
      - series: capz_guard_clusters_without_system_pool{job="capz-guard", service="capz-guard-metrics", pod="b"}
        values: 0 1x9 0x4 1x20
    alert_rule_test:
      - {alertname: CapzGuardClusterWithoutSystemPool, eval_time: 10m, exp_alerts: []}
      - {alertname: CapzGuardClusterWithoutSystemPool, eval_time: 17m, exp_alerts: []}
      - alertname: CapzGuardClusterWithoutSystemPool
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system}
            exp_annotations:
              summary: An AKS cluster has no System pool.
              description: "Clusters whose System pools are all missing or terminating: 1."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardclusterwithoutsystempool

  - name: a pause outlasts a move, and one replica started during it
    interval: 1m
    input_series:
      - series: capz_guard_longest_pause_seconds{job="capz-guard", service="capz-guard-metrics", pod="a"}
        values: 0+60x150 0x5
      - series: capz_guard_longest_pause_seconds{job="capz-guard", service="capz-guard-metrics", pod="b"}
        values: _x100 0+60x50 0x5
    alert_rule_test:
      - {alertname: CapzGuardClusterLeftPaused, eval_time: 119m, exp_alerts: []}
      - alertname: CapzGuardClusterLeftPaused
        eval_time: 150m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: capz-guard-system}
            exp_annotations:
              summary: A cluster has been left paused.
              description: "A Cluster has been paused for at least 2h 30m 0s, and nothing reconciles it."
              runbook_url: https://github.com/capz-guard/capz-guard/blob/main/docs/runbook.md#capzguardclusterleftpaused
      - {alertname: CapzGuardClusterLeftPaused, eval_time: 152m, exp_alerts: []}
