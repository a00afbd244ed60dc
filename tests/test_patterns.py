import gc
import re
import tomllib
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from re import _parser

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
ONE_CHARACTER = ("ANY", "IN", "LITERAL", "NOT_LITERAL")


def repeats_a_group_possessively(part):
    if not isinstance(part, tuple | list | _parser.SubPattern):
        return False
    if len(part) == 2 and part[0] is _parser.POSSESSIVE_REPEAT:
        repeated = part[1][2]
        return len(repeated) != 1 or str(repeated[0][0]) not in ONE_CHARACTER
    return any(map(repeats_a_group_possessively, part))


def patterns_in(values, depth=3):
    for value in values:
        if isinstance(value, re.Pattern):
            yield value
        elif depth and isinstance(value, tuple | list | dict):
            yield from patterns_in(gc.get_referents(value), depth - 1)


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as in Debian 12, matches `(?:…)*+` wrongly. Write `(?>(?:…)*)`."""
    assert repeats_a_group_possessively(_parser.parse("a(?:b|(?:cd)*+)"))
    readers = ("sortie.bridge", "sortie.graph", "sortie.replies", "sortie.workspace")
    packages = [p for p in PROJECT["tool"]["setuptools"]["packages"] if p.startswith(readers)]
    modules = [
        import_module(found.name)
        for package in packages
        for found in iter_modules(import_module(package).__path__, f"{package}.")
    ]
    patterns = {each for module in modules for each in patterns_in(vars(module).values())}
    assert len(patterns) > 100
    assert [
        each.pattern
        for each in patterns
        if repeats_a_group_possessively(_parser.parse(each.pattern, each.flags))
    ] == []
