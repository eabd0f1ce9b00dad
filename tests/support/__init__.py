"""What tests and benchmarks share: real programs on loopback, and builders of Kubernetes objects."""
