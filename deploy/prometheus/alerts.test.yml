# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy service raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="gnb", instance="a"}', values: 1x60}
      - {series: 'up{job="gnb", instance="b"}', values: 0x60}
      - {series: 'gnb_requests_total{route="/predict", status="200"}', values: 0+1000x60}
      - {series: 'gnb_requests_total{route="/predict", status="422"}', values: 0+500x60}
      - {series: 'gnb_requests_total{route="/predict", status="503"}', values: 0+1x60}
      - {series: 'gnb_request_duration_seconds_bucket{route="/predict", le="1.0"}', values: 0+999x60}
      - {series: 'gnb_request_duration_seconds_bucket{route="/predict", le="2.5"}', values: 0+1000x60}
      - {series: 'gnb_request_duration_seconds_bucket{route="/predict", le="+Inf"}', values: 0+1000x60}
      - {series: 'gnb_model_problems{model="iris"}', values: 0x60}
      - {series: 'gnb_prediction_log_dropped_rows_total{instance="a"}', values: 0x10 7x50}
      - {series: 'gnb_predictions_total{model="iris", version="2", class="setosa"}', values: 0+1000x60}
      - {series: 'gnb_outliers_total{model="iris", version="2"}', values: 0+10x60}
      - {series: 'gnb_feature_drifted{model="iris", version="2", feature="x"}', values: 0x60}
      # A version that was replaced after it drifted.
      - {series: 'gnb_predictions_total{model="iris", version="1", class="setosa"}', values: 900x60}
      - {series: 'gnb_feature_drifted{model="iris", version="1", feature="x"}', values: 1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 50m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="gnb", instance="a"}', values: 0x60}
      - {series: 'gnb_requests_total{route="/predict", status="200"}', values: 0+1000x60}
      - {series: 'gnb_requests_total{route="/predict", status="500"}', values: 0+50x60}
      - {series: 'gnb_request_duration_seconds_bucket{route="/predict", le="1.0"}', values: 0+900x60}
      - {series: 'gnb_request_duration_seconds_bucket{route="/predict", le="2.5"}', values: 0+1000x60}
      - {series: 'gnb_request_duration_seconds_bucket{route="/predict", le="+Inf"}', values: 0+1000x60}
      - {series: 'gnb_model_problems{model="iris"}', values: 1x60}
      - {series: 'gnb_prediction_log_dropped_rows_total{instance="a"}', values: 0x45 1x15}
      - {series: 'gnb_predictions_total{model="iris", version="2", class="setosa"}', values: 0+1000x60}
      - {series: 'gnb_outliers_total{model="iris", version="2"}', values: 0+200x60}
      - {series: 'gnb_feature_drifted{model="iris", version="2", feature="x"}', values: 1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="GnbDown"}', value: 1}
          - {labels: '{alertname="GnbFailingRequests"}', value: 1}
          - {labels: '{alertname="GnbSlowPredictions"}', value: 1}
          - {labels: '{alertname="GnbModelProblem"}', value: 1}
          - {labels: '{alertname="GnbPredictionLogDropping"}', value: 1}
          - {labels: '{alertname="GnbManyOutliers"}', value: 1}
          - {labels: '{alertname="GnbFeatureDrifted"}', value: 1}
