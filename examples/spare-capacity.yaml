# What does a target below 100 buy, and what does it cost? The service grows by two tasks at a time.
# Compare with `--parameter TargetCapacity=100`.
stack: [stacks/cluster.yaml]
parameters: {TargetCapacity: 75}
duration: 2h
workload:
  - service: web
    task: {cpu: 1024, memory: 2048}
    desired: {0s: 6, 40m: 8, 1h20m: 10}
    placement: [{type: binpack, field: cpu}]
