"""From a KubeSchedulerConfiguration to profiles that are ready to run."""
