"""One Prefect flow for each kind of work."""
