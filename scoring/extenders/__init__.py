"""HTTP extenders, called as kube-scheduler calls them. `scoring.framework.extending` puts them in the cycle."""
