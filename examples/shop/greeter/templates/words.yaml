apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-words
data:
  greeting: {{ .Values.greeting | quote }}
