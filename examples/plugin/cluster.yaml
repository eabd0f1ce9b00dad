apiVersion: v1
kind: Node
metadata: {name: small, labels: {lifecycle: on-demand}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: large, labels: {lifecycle: on-demand}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: spot, labels: {lifecycle: spot}}
status: {allocatable: {cpu: "4", memory: 32Gi, pods: "110"}}
---
apiVersion: v1
kind: Pod
metadata: {name: database, labels: {tier: critical}}
spec:
  containers:
    - {name: main, image: example.com/database:16, resources: {requests: {cpu: 500m, memory: 4Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: report, labels: {tier: batch}}
spec:
  containers:
    - {name: main, image: example.com/report:2, resources: {requests: {cpu: 500m, memory: 4Gi}}}
