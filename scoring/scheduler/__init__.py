"""Cycle after cycle: the queue, the clock, and the journal from which any moment can be rebuilt."""
