# What happens to a rolling deployment when every instance is full?
# With `--parameter MaxSize=4` the group cannot grow, and the deployment sticks.
stack: [stacks/cluster.yaml]
duration: 1h30m
workload:
  - service: web
    task: {cpu: 1024, memory: 2048}
    desired: {0s: 8}
    deploy: [30m]
