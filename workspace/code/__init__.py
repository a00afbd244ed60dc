"""A project as code: listed, read, searched and mapped, with its secrets kept back."""
