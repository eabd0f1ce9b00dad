"""Explainers for the plugins of Koordinator."""
