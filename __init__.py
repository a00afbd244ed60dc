"""Sortie: durable runbooks, chains and jobs on the Copilot that a person already has."""
