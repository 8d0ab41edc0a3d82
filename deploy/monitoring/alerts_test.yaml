# promtool test rules alerts_test.yaml. In each case a is in trouble and b is not, and the alert does not fire early.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="quire",instance="a"}', values: 0x10}
      - {series: 'up{job="quire",instance="b"}', values: 1x10}
      - {series: 'up{job="other",instance="c"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 1m, alertname: QuireDown}
      - eval_time: 3m
        alertname: QuireDown
        exp_alerts:
          - exp_labels: {severity: critical, job: quire, instance: a}
            exp_annotations: {summary: "a does not answer."}

  - interval: 1m
    input_series:
      - {series: 'quire_memory_used_bytes{instance="a"}', values: 96x10}
      - {series: 'quire_memory_used_bytes{instance="b"}', values: 94x10}
      - {series: 'quire_memory_limit_bytes{instance="a"}', values: 100x10}
      - {series: 'quire_memory_limit_bytes{instance="b"}', values: 100x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: QuireMemoryNearLimit}
      - eval_time: 6m
        alertname: QuireMemoryNearLimit
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a uses more than it planned for. Look for another process in its cgroup."}

  - interval: 1m
    input_series:
      - {series: 'quire_errors_total{instance="a",code="overloaded"}', values: 0+1x20}
      - {series: 'quire_errors_total{instance="b",code="overloaded"}', values: 0 9x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: QuireOverloaded}
      - eval_time: 17m
        alertname: QuireOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a keeps telling callers to come back. Add cores, replicas or model capacity."}

  - interval: 1m
    input_series:
      - {series: 'quire_errors_total{instance="a",code="internal"}', values: 0+1x20}
      - {series: 'quire_errors_total{instance="b",code="corrupt_document"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: QuireFailing}
      - eval_time: 12m
        alertname: QuireFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, code: internal}
            exp_annotations: {summary: "a keeps failing requests with internal. Its log has the cause."}

  - interval: 1m
    input_series:
      - {series: 'quire_pages_total{instance="a",outcome="unread"}', values: 0+1x20}
      - {series: 'quire_pages_total{instance="a",outcome="read"}', values: 0+3x20}
      - {series: 'quire_pages_total{instance="b",outcome="unread"}', values: 0+1x20}
      - {series: 'quire_pages_total{instance="b",outcome="read"}', values: 0+30x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: QuirePagesUnread}
      - eval_time: 17m
        alertname: QuirePagesUnread
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a cannot read 25% of its pages. Replies give the causes in unread_pages."}

  - interval: 1m
    input_series:
      - {series: 'quire_worker_restarts_total{instance="a",kind="raster",reason="crashed"}', values: 0+1x20}
      - {series: 'quire_worker_restarts_total{instance="b",kind="raster",reason="recycled"}', values: 0+9x20}
    alert_rule_test:
      - {eval_time: 3m, alertname: QuireWorkersDying}
      - eval_time: 10m
        alertname: QuireWorkersDying
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: raster}
            exp_annotations: {summary: "The raster workers of a keep dying."}

  - interval: 1m
    input_series:
      - {series: 'quire_fallbacks_total{instance="a",from="vlm",to="paddle"}', values: 1 1 1 2x10}
      - {series: 'quire_fallbacks_total{instance="b",from="vlm",to="paddle"}', values: 7x10}
    alert_rule_test:
      - {eval_time: 2m, alertname: QuireEngineFallback}
      - eval_time: 5m
        alertname: QuireEngineFallback
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, from: vlm, to: paddle}
            exp_annotations: {summary: "paddle is reading in place of vlm on a."}

  - interval: 1m
    input_series:
      - {series: 'quire_jobs_database_up{instance="a"}', values: 0x10}
      - {series: 'quire_jobs_database_up{instance="b"}', values: 1 0 1x10}
    alert_rule_test:
      - {eval_time: 1m, alertname: QuireJobsDatabaseDown}
      - eval_time: 3m
        alertname: QuireJobsDatabaseDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot reach the database of jobs."}

  - interval: 1m
    input_series:
      - {series: 'quire_jobs_oldest_age_seconds{instance="a"}', values: 60x15 18000x20}
      - {series: 'quire_jobs_oldest_age_seconds{instance="b"}', values: NaN}
    alert_rule_test:
      - {eval_time: 20m, alertname: QuireJobsBehind}
      - eval_time: 30m
        alertname: QuireJobsBehind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The oldest unfinished job was accepted 5h 0m 0s ago."}

  - interval: 1m
    input_series:
      - {series: 'quire_jobs_total{team="a",outcome="failed"}', values: 0+1x20}
      - {series: 'quire_jobs_total{team="a",outcome="done"}', values: 0x20}
      - {series: 'quire_jobs_total{team="b",outcome="failed"}', values: 0+1x20}
      - {series: 'quire_jobs_total{team="b",outcome="done"}', values: 0+9x20}
      - {series: 'quire_jobs_total{team="c",outcome="failed"}', values: 0 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: QuireJobsFailing}
      - eval_time: 10m
        alertname: QuireJobsFailing
        exp_alerts:
          - exp_labels: {severity: critical, team: a}
            exp_annotations: {summary: "100% of the jobs of the team a fail. Each job's error has the cause."}

  - interval: 1m
    input_series:
      - {series: 'quire_reload_ok{instance="a"}', values: 0x10}
      - {series: 'quire_reload_ok{instance="b"}', values: 0 0 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: QuireReloadRefused}
      - eval_time: 6m
        alertname: QuireReloadRefused
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a still has its old tokens or certificate. Its log says what is wrong with the new ones."}
