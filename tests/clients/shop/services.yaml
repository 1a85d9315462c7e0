Resources:
  SearchTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - {Name: search, Image: shop/search, Cpu: 512, Memory: 2048}
  Search:
    Type: AWS::ECS::Service
    Properties: {Cluster: shop, TaskDefinition: !Ref SearchTask, DesiredCount: 2}
