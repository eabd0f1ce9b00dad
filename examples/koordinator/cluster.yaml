# The pod checkout would like node-1, but node-2 holds a reservation for it.
#   schedscope schedule examples/koordinator -s 100
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1, topology.kubernetes.io/zone: east}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.34.3}
  images:
    - {names: ["example.com/checkout:2.1"], sizeBytes: 629145600}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: {kubernetes.io/hostname: node-2, topology.kubernetes.io/zone: east}
spec:
  taints:
    - {key: spot, effect: PreferNoSchedule}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.34.3}
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels: {kubernetes.io/hostname: node-3, topology.kubernetes.io/zone: west}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.34.3}
---
apiVersion: v1
kind: Node
metadata:
  name: node-4
  labels: {kubernetes.io/hostname: node-4, topology.kubernetes.io/zone: west}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.34.3}
---
# node-4 has no requests on it, yet it is busy.
apiVersion: slo.koordinator.sh/v1alpha1
kind: NodeMetric
metadata: {name: node-1}
status:
  updateTime: "2026-03-01T12:00:00Z"
  nodeMetric:
    nodeUsage: {resources: {cpu: "2", memory: 8Gi}}
  podsMetric:
    - {namespace: shop, name: cache, priority: koord-prod, podUsage: {resources: {cpu: 1500m, memory: 6Gi}}}
---
apiVersion: slo.koordinator.sh/v1alpha1
kind: NodeMetric
metadata: {name: node-2}
status:
  updateTime: "2026-03-01T12:00:00Z"
  nodeMetric:
    nodeUsage: {resources: {cpu: "1", memory: 4Gi}}
---
apiVersion: slo.koordinator.sh/v1alpha1
kind: NodeMetric
metadata: {name: node-3}
status:
  updateTime: "2026-03-01T12:00:00Z"
  nodeMetric:
    nodeUsage: {resources: {cpu: "3", memory: 4Gi}}
---
apiVersion: slo.koordinator.sh/v1alpha1
kind: NodeMetric
metadata: {name: node-4}
status:
  updateTime: "2026-03-01T12:00:00Z"
  nodeMetric:
    nodeUsage: {resources: {cpu: "7", memory: 20Gi}}
---
# A pod on node-3 must fit in one of its two NUMA zones.
apiVersion: topology.node.k8s.io/v1alpha1
kind: NodeResourceTopology
metadata:
  name: node-3
  annotations:
    node.koordinator.sh/cpu-topology: |
      {"detail": [
        {"id": 0, "core": 0, "socket": 0, "node": 0}, {"id": 1, "core": 0, "socket": 0, "node": 0},
        {"id": 2, "core": 1, "socket": 0, "node": 0}, {"id": 3, "core": 1, "socket": 0, "node": 0},
        {"id": 4, "core": 2, "socket": 1, "node": 1}, {"id": 5, "core": 2, "socket": 1, "node": 1},
        {"id": 6, "core": 3, "socket": 1, "node": 1}, {"id": 7, "core": 3, "socket": 1, "node": 1}
      ]}
topologyPolicies: [SingleNUMANodePodLevel]
zones:
  - name: node-0
    type: Node
    resources: [{name: cpu, allocatable: "4"}, {name: memory, allocatable: 16Gi}]
  - name: node-1
    type: Node
    resources: [{name: cpu, allocatable: "4"}, {name: memory, allocatable: 16Gi}]
---
apiVersion: scheduling.koordinator.sh/v1alpha1
kind: Reservation
metadata: {name: for-checkout}
spec:
  owners:
    - labelSelector: {matchLabels: {app: checkout}}
  template:
    spec:
      containers:
        - {name: main, resources: {requests: {cpu: "4", memory: 8Gi}}}
status:
  phase: Available
  nodeName: node-2
  allocatable: {cpu: "4", memory: 8Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: cache
  namespace: shop
  labels: {app: cache}
spec:
  nodeName: node-1
  containers:
    - {name: main, image: "example.com/cache:7", resources: {requests: {cpu: "2", memory: 8Gi}}}
status:
  phase: Running
  conditions:
    - {type: PodScheduled, status: "True", lastTransitionTime: "2026-03-01T09:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata:
  name: checkout
  namespace: shop
  labels: {app: checkout}
spec:
  schedulerName: koord-scheduler
  containers:
    - {name: main, image: "example.com/checkout:2.1", resources: {requests: {cpu: "2", memory: 4Gi}}}
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 50
          preference:
            matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east]}]
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 50
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: cache}}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: ScheduleAnyway
      labelSelector: {matchLabels: {app: checkout}}
