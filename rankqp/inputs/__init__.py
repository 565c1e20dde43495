"""Reads and checks what users pass: arrays, frames and options."""
