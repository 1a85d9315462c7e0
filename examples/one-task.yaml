# Why does one small task start two instances, and why is CapacityProviderReservation 100 with none?
# Try it with `--parameter MaxSize=1`.
stack: [stacks/cluster.yaml]
duration: 40m
workload:
  - service: web
    task: {cpu: 512, memory: 1024}
    desired: {0s: 0, 5m: 1}
