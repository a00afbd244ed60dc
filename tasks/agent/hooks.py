"""Runs the project's hooks, once the person has approved this version of their file."""

import os
from collections.abc import Callable

from ...errors import InvalidInput
from ...workspace.hooks import Hook, Moment, read_hooks
from ..approval import decision_on
from .bench import Bench
from .commands import judge
from .questions import hooks_question
from .shell import run_in_shell


def approved_hooks(bench: Bench) -> list[Hook]:
    """Parks the run until the person has answered. A no leaves the hooks out of this task."""
    if not bench.settings.hooks or bench.setup.mode == "plan":
        return []
    try:
        file = read_hooks(bench.project)
    except InvalidInput as error:
        bench.step.note(f"No hook runs. {error}")
        return []
    if not file.hooks:
        return []
    if not decision_on(bench.step, hooks_question(file)).approved:
        bench.step.note("The hooks were rejected, so none runs.")
        return []
    return list(file.hooks)


def run_hooks(
    bench: Bench, moment: Moment, applies: Callable[[Hook], bool] = lambda _: True, file: str = ""
) -> list[str]:
    """What the hooks of this moment that failed have to say."""
    failures: list[str] = []
    for number, hook in enumerate(bench.setup.hooks):
        if hook.moment == moment and applies(hook):
            failure = _failure(bench, hook, f"hook {number} {file}", file)
            failures += [f"The hook `{hook.name or hook.run}` failed: {failure}"] * bool(failure)
    return failures


def _failure(bench: Bench, hook: Hook, what: str, file: str) -> str:
    try:
        risks = judge(bench.project, hook.run).risks
        command = hook.command(file, os.sep)
    except InvalidInput as error:
        return str(error)
    if risks:
        bench.step.note(f"The hook `{hook.run}` never runs: it seems to {' and '.join(risks)}.")
        return ""
    ran = run_in_shell(bench, what, command, bench.settings.hook_timeout_sec)
    return "" if ran.ok else ran.shown(bench.settings.hook_max_output_chars)
