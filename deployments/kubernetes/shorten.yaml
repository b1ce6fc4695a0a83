# Bind it to the IAM policies that have its name, from ../aws/shortline.yaml.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shorten
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shorten
spec:
  selector:
    matchLabels: { app: shorten }
  template:
    metadata:
      labels: { app: shorten }
    spec:
      serviceAccountName: shorten
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: shorten } }
      containers:
        - name: shortline
          image: shortline
          args: [shorten]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: SHORTLINE_SECRET
              valueFrom: { secretKeyRef: { name: secrets, key: SHORTLINE_SECRET } }
            - name: SHORTLINE_ADMIN_KEY
              valueFrom: { secretKeyRef: { name: secrets, key: SHORTLINE_ADMIN_KEY } }
          resources:
            requests: { cpu: "500m", memory: 512Mi }
            limits: { memory: 512Mi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: shorten
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: shorten }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: 60 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shorten
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: shorten }
---
apiVersion: v1
kind: Service
metadata:
  name: shorten
spec:
  selector: { app: shorten }
  ports:
    - { name: http, port: 80, targetPort: http }
