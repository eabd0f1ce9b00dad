# One of each thing that the readers expand or default.
{apiVersion: v1, kind: Node, metadata: {name: a, labels: {zone: x, cores: "8", kubernetes.io/hostname: a}},
 spec: {taints: [{key: spot, effect: PreferNoSchedule}]},
 status: {allocatable: {cpu: "2", memory: 4Gi, pods: "10"}, images: [{names: ["web:1"], sizeBytes: 90000000}],
          nodeInfo: {kubeletVersion: v1.33.5-eks-1}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b, labels: {zone: z, cores: "4", kubernetes.io/hostname: b}},
 status: {allocatable: {cpu: "2", memory: 4Gi, pods: "10"}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {cpu: 100m}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: defaults},
 spec: {limits: [{type: Container, default: {cpu: 500m}, defaultRequest: {memory: 64Mi}}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web},
 spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  template:
    metadata: {labels: {app: web}}
    spec:
      priorityClassName: high
      runtimeClassName: kata
      containers: [{name: web, image: "web:1", ports: [{containerPort: 80, hostPort: 80}]}]
      topologySpreadConstraints:
        - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, preference: {matchExpressions: [{key: cores, operator: Gt, values: ["6"]}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  ordinals: {start: 1}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, resources: {limits: {memory: 1Gi}}}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent},
 spec: {selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: a}]}}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly},
 spec: {jobTemplate: {spec: {parallelism: 2, completions: 1, template: {spec: {containers: [{name: a}]}}}}}}
