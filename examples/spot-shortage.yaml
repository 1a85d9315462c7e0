# Does a group fall back to On-Demand when Spot runs out? EC2 takes its Spot Instances back and has
# no more for half an hour. Compare with `--parameter OnDemandPercentage=50`.
stack: [stacks/spot-cluster.yaml]
duration: 2h
workload:
  - service: web
    task: {cpu: 1024, memory: 2048}
    desired: {0s: 10}
faults:
  - {kind: spot_interruption, at: 45m, lasts: 30m}
