"""The plugins that place a pod where its volumes can be attached."""
