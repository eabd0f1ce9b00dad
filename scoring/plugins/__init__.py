"""One module for each of kube-scheduler's plugins. `registry` lists them."""
