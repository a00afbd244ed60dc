"""The machine around Sortie: processes, notifications and public web pages."""
