"""The cluster as the plugins see it: nodes as columns, and running totals over the pods on them."""
