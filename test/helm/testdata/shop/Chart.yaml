apiVersion: v2
name: shop
version: 1.0.0
appVersion: "7"
dependencies:
  - {name: db, version: 0.1.0, condition: db.enabled}
