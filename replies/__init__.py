"""Readers of model text. No I/O."""
