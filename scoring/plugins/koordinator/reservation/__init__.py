"""Reservation: room held on a node for pods that are yet to come."""
