# Bind it to the IAM policies that have its name, from ../aws/shortline.yaml.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: follow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: follow
spec:
  selector:
    matchLabels: { app: follow }
  template:
    metadata:
      labels: { app: follow }
    spec:
      serviceAccountName: follow
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: follow } }
      containers:
        - name: shortline
          image: shortline
          args: [follow]
          envFrom:
            - configMapRef: { name: settings }
          resources:
            requests: { cpu: "1", memory: 768Mi }
            limits: { memory: 768Mi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: follow
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: follow }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: 60 } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: follow
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: follow }
---
apiVersion: v1
kind: Service
metadata:
  name: follow
spec:
  selector: { app: follow }
  ports:
    - { name: http, port: 80, targetPort: http }
