"""Kubernetes objects, reduced to the fields that scheduling reads."""
