apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - volume.yaml
  - expiry.yaml
patches:
  - path: deployment.yaml
