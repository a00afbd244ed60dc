"""Starter files."""
