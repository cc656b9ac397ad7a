greeting: hello
replicas: 1
extra: false
db: {enabled: true}
