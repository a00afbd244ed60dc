"""Durable steps. Importing this package does not import Prefect."""
