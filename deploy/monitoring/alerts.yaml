# Prometheus alert rules. QuireDown expects the scrape job to be named quire.
groups:
  - name: quire
    rules:
      - alert: QuireDown
        expr: up{job="quire"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: QuireMemoryNearLimit
        expr: quire_memory_used_bytes / quire_memory_limit_bytes > 0.95
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} uses more than it planned for. Look for another process in its cgroup."

      - alert: QuireOverloaded
        expr: sum by (instance) (rate(quire_errors_total{code=~"overloaded|model_busy"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps telling callers to come back. Add cores, replicas or model capacity."

      - alert: QuireFailing
        expr: |
          sum by (instance, code) (rate(quire_errors_total{code=~"internal|unavailable|engine_unavailable|model_failed|storage_full"}[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} keeps failing requests with {{ $labels.code }}. Its log has the cause."

      - alert: QuirePagesUnread
        expr: |
          sum by (instance) (rate(quire_pages_total{outcome="unread"}[30m])) / sum by (instance) (rate(quire_pages_total[30m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot read {{ $value | humanizePercentage }} of its pages. Replies give the causes in unread_pages."

      - alert: QuireWorkersDying
        expr: sum by (instance, kind) (increase(quire_worker_restarts_total{reason=~"crashed|frozen|over_memory"}[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.kind }} workers of {{ $labels.instance }} keep dying."

      - alert: QuireEngineFallback
        expr: increase(quire_fallbacks_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.to }} is reading in place of {{ $labels.from }} on {{ $labels.instance }}."

      - alert: QuireJobsDatabaseDown
        expr: quire_jobs_database_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database of jobs."

      - alert: QuireJobsBehind
        expr: max(quire_jobs_oldest_age_seconds) > 4 * 3600
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The oldest unfinished job was accepted {{ $value | humanizeDuration }} ago."

      - alert: QuireJobsFailing
        expr: |
          sum by (team) (increase(quire_jobs_total{outcome="failed"}[30m]))
            / sum by (team) (increase(quire_jobs_total{outcome=~"done|failed"}[30m])) > 0.25
          and sum by (team) (increase(quire_jobs_total{outcome="failed"}[30m])) > 2
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the jobs of the team {{ $labels.team }} fail. Each job's error has the cause."

      - alert: QuireReloadRefused
        expr: quire_reload_ok == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} still has its old tokens or certificate. Its log says what is wrong with the new ones."
