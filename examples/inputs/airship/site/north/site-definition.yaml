---
schema: pegleg/SiteDefinition/v1
metadata:
  schema: metadata/Document/v1
  name: north
  layeringDefinition:
    abstract: false
    layer: site
  storagePolicy: cleartext
data:
  site_type: rack
