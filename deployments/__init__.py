"""The service: Prefect's server, the executor, and the client that talks to them."""
