"""Deployed projects: their schedules as Prefect's, missed slots, and watched files."""
