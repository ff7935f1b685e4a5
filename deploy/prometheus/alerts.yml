groups:
  - name: gnb
    rules:
      - alert: GnbDown
        expr: absent(up{job="gnb"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica can be scraped. They are down, or the key is wrong.

      - alert: GnbFailingRequests
        expr: >
          sum(rate(gnb_requests_total{status=~"5..", route!~"/health|/ready|/metrics"}[5m]))
          / sum(rate(gnb_requests_total{route!~"/health|/ready|/metrics"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests fail. A 503 is overload or a damaged version; a 500 is in the log.

      - alert: GnbSlowPredictions
        expr: >
          histogram_quantile(0.99,
            sum by (le) (rate(gnb_request_duration_seconds_bucket{route=~".*(predict|infer|invocations).*"}[5m]))
          ) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of predictions take more than a second. Add workers or replicas.

      - alert: GnbModelProblem
        expr: max by (model) (gnb_model_problems) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "An alias or file of {{ $labels.model }} cannot be used. /models says why."

      - alert: GnbPredictionLogDropping
        expr: sum by (instance) (increase(gnb_prediction_log_dropped_rows_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers rows that it cannot log. Its disk is full or slow."

      - alert: GnbManyOutliers
        expr: >
          sum by (model, version) (increase(gnb_outliers_total[15m]))
          / (sum by (model, version) (increase(gnb_predictions_total[15m])) >= 200) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 10% of the rows for {{ $labels.model }}@{{ $labels.version }} are outliers. Check their units."

      - alert: GnbFeatureDrifted
        # A version that gets no more rows keeps its last window, which is no longer news.
        expr: >
          max by (model, version, feature) (gnb_feature_drifted) == 1
          and on (model, version) sum by (model, version) (increase(gnb_predictions_total[1h])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feature }} of {{ $labels.model }}@{{ $labels.version }} has moved from its training data."
