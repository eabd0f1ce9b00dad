"""The differential test: record the real kube-scheduler on generated clusters, and replay the recordings."""
