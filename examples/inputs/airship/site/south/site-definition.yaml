---
schema: pegleg/SiteDefinition/v1
metadata:
  schema: metadata/Document/v1
  name: south
  layeringDefinition:
    abstract: false
    layer: site
  storagePolicy: cleartext
data:
  site_type: rack
