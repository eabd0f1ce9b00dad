"""The plugins that weigh a pod's requests against what nodes have left."""
