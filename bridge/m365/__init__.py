"""Microsoft 365 Copilot Chat, driven in the person's browser."""
