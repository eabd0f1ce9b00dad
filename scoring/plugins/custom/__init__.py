"""Plugins that users write: a small, checked surface over the framework, and the ways to add one."""
