apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - registry.yaml
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
# To keep every prediction on a shared volume, for 90 days:
# components: [prediction-log]
images:
  - name: gnb-service
    newName: registry.example.com/gnb-service
    newTag: "1"
