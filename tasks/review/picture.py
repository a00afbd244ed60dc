"""The opinions on all parts, old and new, as one picture of the project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...prompts import render
from ...workspace.code.source import leading
from ...workspace.reviews.report import Finding, Summary, numbered
from .plan import Opinion, Plan

_FRAME_CHARS = 300


@dataclass(frozen=True)
class Picture:
    summaries: list[Summary]
    findings: list[Finding]


def picture_of(plan: Plan, opinions: Mapping[str, Opinion]) -> Picture:
    """Parts that were reviewed in one message share its summary."""
    summaries: dict[str, Summary] = {}
    findings: list[Finding] = []
    for key, label in plan.labels.items():
        if opinion := opinions.get(key):
            new = Summary(index=len(summaries) + 1, summary=opinion.summary)
            summary = summaries.setdefault(opinion.summary, new)
            summary.files.append(label)
            part = {"part": summary.index}
            findings += [each.model_copy(update=part) for each in opinion.findings]
    return Picture(list(summaries.values()), findings)


def across_prompt(picture: Picture, topics: Sequence[str], budget: int) -> str:
    """Where room is short, each group keeps an equal share, and the worst findings stay."""
    room = budget - len(render("review_across", focus=topics, groups=[], found=[])) - _FRAME_CHARS
    verified = (each for each in numbered(picture.findings) if each.status == "verified")
    found = leading((f"- {each.place}: {each.title}" for each in verified), room // 4)
    room -= sum(len(line) + 1 for line in found)
    groups = [f"- {', '.join(each.files)}: {each.summary}" for each in picture.summaries]
    if sum(len(group) + 1 for group in groups) > room:
        half = max(20, room // len(groups) // 2 - 4)
        groups = [
            f"- {', '.join(each.files)[:half]}…: {each.summary[:half]}"
            for each in picture.summaries
        ]
    return render("review_across", focus=topics, groups=leading(groups, room), found=found)
