metering:
  directory: data
  # Dollars for each token. Write a name that has a dot as "[model-4.1]".
  prices:
    small: 0.00000015
    large: 0.000003
  # A quota is tokens for each model and quarter hour.
  tenants:
    acme: { zone: America/New_York, quota: 1000000 }
    himal: { zone: Asia/Kathmandu, quota: 50000 }

server:
  address: 127.0.0.1
  port: 0
spring:
  main.banner-mode: "off"
  mvc.problemdetails.enabled: true
  jackson:
    deserialization: { accept-float-as-int: false, fail-on-unknown-properties: true }
management.endpoints.web.exposure.include: health, prometheus
