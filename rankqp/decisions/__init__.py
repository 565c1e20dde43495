"""Decisions from a posterior: what to measure or compare next."""
