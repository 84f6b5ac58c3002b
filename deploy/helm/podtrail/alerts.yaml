# Prometheus loads this file as it is. The chart puts the release's own labels in place of {job="podtrail"}.
groups:
  - name: podtrail
    rules:
      - alert: PodtrailDown
        expr: up{job="podtrail"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} does not answer.'
          description: Read its log. What happens while no collector runs may be lost.
      - alert: PodtrailNotRecording
        # One collector that covers the Pods is enough.
        expr: min without (instance, pod) (podtrail_open_gaps{job="podtrail",resource="pods"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No collector is recording the Pods of {{ $labels.cluster }}.
          description: The collector's log and /readyz give the cause, and name any RBAC rule that is missing.
      - alert: PodtrailCoverageGap
        expr: min without (instance, pod) (podtrail_open_gaps{job="podtrail",resource!="pods"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No collector is recording the {{ $labels.resource }} of {{ $labels.cluster }}.
          description: Answers about this time will carry a gap. The collector's log gives the cause.
      - alert: PodtrailLogRefusing
        expr: increase(podtrail_log_append_failures_total{job="podtrail"}[5m]) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The collector of {{ $labels.cluster }} cannot write to its log.
          description: Check Kafka, the database and their disks. Once the watch position expires, there is a gap.
      - alert: PodtrailProjectorBehind
        expr: min_over_time(podtrail_log_lag_messages{job="podtrail"}[15m]) > 100
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} stays behind Kafka.'
          description: Answers are late. Check Postgres or add projectors, before the topic's retention runs out.
      - alert: PodtrailDerivingBehind
        expr: min_over_time(podtrail_derive_backlog{job="podtrail"}[15m]) > 1000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Groups, node histories and findings are late.
          description: Read the projectors' logs, and check the load on Postgres.
      - alert: PodtrailMessagesUnreadable
        expr: >-
          increase(podtrail_set_aside_messages_total{job="podtrail"}[1h]) > 0
          or increase(podtrail_unreadable_messages_total{job="podtrail"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} could not read some messages.'
          description: Its log gives the cause of each. Upgrade projectors before collectors.
      - alert: PodtrailEvidenceFailing
        expr: increase(podtrail_evidence_failures_total{job="podtrail"}[15m]) > 2
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.task }} keeps failing on {{ $labels.instance }}.
          description: A refused checkpoint can mean that the store was changed or restored. Run "podtrail verify".
      - alert: PodtrailDiskFilling
        # The value is the days left. The wait outlasts the burst of a first list.
        expr: >-
          podtrail_disk_free_bytes{job="podtrail"} / (-deriv(podtrail_disk_free_bytes{job="podtrail"}[6h]) > 0) / 86400
          < 14
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: 'The disk of {{ $labels.instance }} is full in {{ $value | printf "%.0f" }} days.'
          description: Grow the volume, or shorten the retention. Recording stops when it is full.
      - alert: PodtrailDiskNearlyFull
        # A disk that is already full has stopped shrinking.
        expr: >-
          predict_linear(podtrail_disk_free_bytes{job="podtrail"}[1h], 86400) < 0
          or podtrail_disk_free_bytes{job="podtrail"} < 256 * 2 ^ 20
        for: 1h
        labels: { severity: critical }
        annotations:
          summary: The disk of {{ $labels.instance }} is full, or will be within a day.
          description: Grow the volume now. Recording stops when it is full.
      - alert: PodtrailAlertsUndelivered
        expr: max by (job, target) (podtrail_notify_backlog_age_seconds{job="podtrail"}) > 900
        labels: { severity: warning }
        annotations:
          summary: Findings have waited over 15 minutes for the target {{ $labels.target }}.
          description: The projector's log says why it does not take them. They are sent once it does.
      - alert: PodtrailQueriesSlow
        expr: >-
          histogram_quantile(0.9, sum by (job, le) (rate(podtrail_query_duration_seconds_bucket{job="podtrail"}[10m])))
          > 2
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: One question in ten takes over 2 s.
          description: Check the load on the store. The embedded one runs a single query at a time.
