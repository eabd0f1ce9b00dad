"""Keeps watches and the demo within an age and a size, and keeps whatever someone has pinned or shared."""
