apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: quire
spec:
  scaleTargetRef: { name: quire }
  minReplicaCount: 2
  # Each replica has up to 8 connections, and a rollout adds replicas. For more, raise
  # Postgres's max_connections of 100, or put PgBouncer before it.
  maxReplicaCount: 9
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        # Every replica reports the whole queue. One more for each 500 pages is a few minutes of work.
        query: max(quire_jobs_pages_left >= 0)
        threshold: "500"
        # While the database is down the result is empty. KEDA would take that for 0, and scale down.
        ignoreNullValues: "false"
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(quire_queue_depth)
        threshold: "16"
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quire
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: quire }
