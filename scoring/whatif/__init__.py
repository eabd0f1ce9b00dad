"""Trying a change before making it: the same pods again, under another configuration or on another cluster."""
