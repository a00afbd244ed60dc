"""The coding agent: the model writes action blocks, and Sortie carries them out and reports back.

`loop` runs the rounds, `rounds` is one of them, and `actions` takes each action to its handler.
`request`, `records`, `report` and `questions` need no Prefect, so that faces can import them.
"""
