"""PodTopologySpread: keeps a workload's pods even across zones, nodes or any other label."""
