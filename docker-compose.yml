services:
  gnb:
    build: .
    image: gnb-service
    ports:
      # Set GNB_API_KEYS before you publish this on any other address.
      - "127.0.0.1:${GNB_PORT:-8000}:8000"
    environment:
      # Inside a container even this machine's requests come from another address.
      GNB_PUBLIC: "true"
      # With no keys, only localhost and these names are answered.
      GNB_ALLOWED_HOSTS: gnb,host.docker.internal,${GNB_ALLOWED_HOSTS:-}
      GNB_API_KEYS: ${GNB_API_KEYS:-}
      GNB_WORKERS: ${GNB_WORKERS:-1}
      GNB_REGISTRY: /srv/models
      # Off unless set. GNB_PREDICTION_LOG=/srv/logs keeps every prediction in the volume `logs`.
      GNB_PREDICTION_LOG: ${GNB_PREDICTION_LOG:-}
    volumes:
      - ./models:/srv/models:ro
      - logs:/srv/logs
    read_only: true
    tmpfs:
      - /tmp:mode=1777,size=256m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  logs:
