# Two servers that wait for a match each. First give the cluster the backend's public key:
#   kubectl create configmap tickwire-keys --from-file=token-public.pem
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: tickwire-match
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: UDP
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 16
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9090"
        spec:
          containers:
            - name: match
              # Push the image where your cluster can pull it, and name it here.
              image: tickwire-match:0.1.0
              resources:
                requests: { cpu: 250m, memory: 64Mi }
                limits: { memory: 256Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
              volumeMounts:
                - { name: keys, mountPath: /keys, readOnly: true }
          volumes:
            - name: keys
              configMap: { name: tickwire-keys }
