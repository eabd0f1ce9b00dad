"""LoadAwareScheduling: what nodes really use, as their NodeMetrics report it."""
