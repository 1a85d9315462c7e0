# A day at the shop.
stack: [cluster.yaml]
duration: 1d
workload:
  - service: web
    desired: {0s: 8, 7h: 16, 11h: 28, 15h: 18, 20h: 8}
    deploy: [14h]
  - service: worker
    desired: {0s: 4, 9h: 12, 18h: 4}
