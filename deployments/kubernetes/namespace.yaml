apiVersion: v1
kind: Namespace
metadata:
  name: shortline
  labels:
    pod-security.kubernetes.io/enforce: restricted
