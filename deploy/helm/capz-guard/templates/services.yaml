apiVersion: v1
kind: Service
metadata:
  name: {{ include "capz-guard.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labelsWith" (list . (dict "app.kubernetes.io/component" "webhook")) | nindent 4 }}
spec:
  selector:
    {{- include "capz-guard.podSelector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "capz-guard.fullname" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labelsWith" (list . (dict "app.kubernetes.io/component" "metrics")) | nindent 4 }}
spec:
  clusterIP: None
  # A replica that is not ready is scraped too, because its metrics show the cause.
  publishNotReadyAddresses: true
  selector:
    {{- include "capz-guard.podSelector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.server.metricsPort }}
      targetPort: metrics
