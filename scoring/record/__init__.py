"""What is known about one cycle, whoever ran it, and the forms in which it is stored and printed."""
