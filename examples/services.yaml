# What would a day of three services cost under each policy? ECS leaves the evening's tasks spread
# over the day's instances. Then try `--types 'c6a.*,m6a.*,r6a.*'`.
stack: [stacks/cluster.yaml]
parameters: {InstanceType: m5.xlarge, MaxSize: 40}
duration: 1d
workload:
  - service: web
    task: {cpu: 1024, memory: 2048}
    desired: {0s: 8, 7h: 24, 10h: 40, 16h: 20, 20h: 8}
    deploy: [14h]
  - service: api
    task: {cpu: 512, memory: 1024}
    desired: {0s: 6, 8h: 24, 18h: 10}
    deploy: [11h]
  - service: cache
    task: {cpu: 512, memory: 4096}
    desired: {0s: 6}
