"""Options that several commands share."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..errors import InvalidInput

HERE = Path()

Folder = Annotated[
    Path, Parameter(name=["-C", "--project"], help="The project's folder.", show_default=False)
]
Json = Annotated[
    bool, Parameter(name="--json", help="Print exactly one JSON value.", show_default=False)
]
Assignments = Annotated[
    list[str] | None,
    Parameter(name="--set", help="KEY=VALUE for a placeholder or an input.", json_list=False),
]
Moment = Annotated[str, Parameter(help="The run's clock, such as 2027-03-11T14:00.")]


def parse_assignments(assignments: Sequence[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not (equals and key.strip()):
            raise InvalidInput(
                f"{assignment!r} is not KEY=VALUE",
                place="--set",
                way_out="Write it like --set region=Nordics.",
            )
        values[key.strip()] = value
    return values


def parse_moment(text: str, option: str = "--at") -> datetime:
    """The time that an option names, or now. Without an offset it is local time."""
    from tzlocal import get_localzone

    if not text:
        return datetime.now(get_localzone())
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InvalidInput(
            f"{text!r} is not a date or time",
            place=option,
            way_out="Write it like 2027-03-11 or 2027-03-11T14:00.",
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=get_localzone())
