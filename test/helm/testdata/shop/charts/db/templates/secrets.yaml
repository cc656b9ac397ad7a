apiVersion: v1
kind: Secret
metadata: {name: kept}
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "kept") }}
---
apiVersion: v1
kind: Secret
metadata: {name: rolled}
stringData:
  password: {{ randAlphaNum 16 | quote }}
