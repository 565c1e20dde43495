"""Trains Zhang and Cao's network, on all pairs at once."""
