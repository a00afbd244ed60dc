"""A code review as durable steps. Only `reviewing` needs Prefect."""
