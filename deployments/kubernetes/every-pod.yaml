# What the services and the setup job share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # Kubernetes would otherwise make a SHORTLINE_* variable for a Service of that name.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: kafka-ca, configMap: { name: kafka-ca, optional: true } }
      containers:
        - name: shortline
          # Every pod logs in to Kafka. Each gets the other secrets only if it needs them.
          env:
            - name: SHORTLINE_KAFKA_SASL_USERNAME
              valueFrom: { secretKeyRef: { name: secrets, key: SHORTLINE_KAFKA_SASL_USERNAME, optional: true } }
            - name: SHORTLINE_KAFKA_SASL_PASSWORD
              valueFrom: { secretKeyRef: { name: secrets, key: SHORTLINE_KAFKA_SASL_PASSWORD, optional: true } }
          volumeMounts:
            - { name: kafka-ca, mountPath: /etc/kafka-ca, readOnly: true }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
