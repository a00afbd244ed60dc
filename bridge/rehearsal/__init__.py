"""A stand-in Copilot with scripted replies, for the demo and the tests."""
