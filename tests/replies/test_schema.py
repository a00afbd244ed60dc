import pytest

from sortie.errors import InvalidInput
from sortie.replies.contract import Contract
from sortie.replies.result import read_result
from sortie.replies.schema import schema_problems, violations

SCHEMA = {
    "$defs": {"day": {"type": "string", "format": "date"}},
    "properties": {
        "days": {"items": {"$ref": "#/$defs/day"}, "uniqueItems": True},
        "price": {"multipleOf": 0.01},
    },
}


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ('{"days": ["2027-02-28"], "price": 19.99}', None),
        ('{"days": ["2027-02-30"]}', "at days[0]: \"2027-02-30\" is not a 'date'."),
        ('{"days": [null]}', "at days[0]: null is not of type 'string'."),
        ('{"days": ["2027-02-28", "2027-02-28"]}', "more than once"),
        ('{"price": 19.999}', "not a multiple of 0.01"),
    ],
)
@pytest.mark.parametrize("dialect", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
def test_results_are_held_to_the_schema(reply, fault, dialect):
    assert schema_problems(SCHEMA | dialect) == []
    faults = read_result(reply, Contract(schema=SCHEMA | dialect)).faults
    assert fault in faults[0] if fault else not faults


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("date-time", "2027-03-11T09:00:00Z", "2027-03-11 9h"),
        ("duration", "P3D", "3 days"),
        ("hostname", "example.org", "-a-.org"),
        ("idn-hostname", "bücher.example", "a..b"),
        ("json-pointer", "/a/0", "a"),
        ("uri", "https://example.org/a", "https://example.org/é"),
        ("uri-template", "/a/{b}", "/a/{b"),
        ("iri", "https://bücher.example/é", "/é"),
        ("iri-reference", "/é", "é é"),
    ],
)
def test_each_format_has_its_checker(name, right, wrong):
    faults = [len(list(violations(value, {"format": name}))) for value in (right, 7, wrong)]
    assert faults == [0, 0, 1]


@pytest.mark.parametrize(
    ("schema", "problem"),
    [
        ([], "must be an object"),
        ({"type": "text"}, "not valid at type"),
        ({"$schema": 3}, "not valid"),
        ({"pattern": "("}, "not valid at pattern"),
        ({"items": {"$ref": "https://schemas.test/row.json"}}, "nothing is fetched"),
        ({"items": {"$ref": "#/$defs/gone"}}, "#/$defs/gone"),
        ({"$ref": "#"}, "without end"),
    ],
)
def test_an_unusable_schema_is_found_up_front(schema, problem):
    assert problem in schema_problems(schema)[0]


def test_a_reference_to_another_file_is_not_followed(tmp_path):
    other = tmp_path / "other.json"
    other.write_text("{}", encoding="utf-8")
    with pytest.raises(InvalidInput, match="nothing is fetched"):
        read_result("{}", Contract(schema={"$ref": other.as_uri()}))
