"""The commands: thin faces over the client of the service."""
