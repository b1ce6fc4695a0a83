# The controller must pass the raw request target on unchanged, and take a Location of 32 KiB.
# ../haproxy.cfg has the two settings that HAProxy needs for that.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shortline
spec:
  ingressClassName: haproxy
  tls:
    - { hosts: [sho.example], secretName: shortline-tls }
  rules:
    - host: sho.example
      http:
        paths:
          - { path: /shorten, pathType: Prefix, backend: { service: { name: shorten, port: { name: http } } } }
          - { path: /api, pathType: Prefix, backend: { service: { name: manage, port: { name: http } } } }
          - { path: /manage, pathType: Prefix, backend: { service: { name: manage, port: { name: http } } } }
          - { path: /, pathType: Exact, backend: { service: { name: manage, port: { name: http } } } }
          - { path: /, pathType: Prefix, backend: { service: { name: follow, port: { name: http } } } }
