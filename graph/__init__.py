"""The step graph, its expressions, validation and message cost. No I/O."""
