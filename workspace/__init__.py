"""A project folder: its formats, confined paths and safe writes."""
