rule_files:
  - alerts.yml

scrape_configs:
  - job_name: gnb
    scrape_interval: 15s
    authorization:
      # One of GNB_API_KEYS, in a file beside this one.
      credentials_file: gnb-key
    # Each replica counts for itself, so scrape every pod and not the balanced address.
    # Outside Kubernetes, list the replicas under `static_configs` instead.
    dns_sd_configs:
      - names: [gnb-pods.default.svc.cluster.local]
        type: A
        port: 8000
