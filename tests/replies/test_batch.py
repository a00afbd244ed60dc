import json

import pytest

from sortie.errors import InvalidInput
from sortie.replies.batch import read_batch
from sortie.replies.contract import Contract

ROW = {"properties": {"risk": {"enum": ["low", "high"]}}}
CONTRACTS = [
    Contract(required=["risk"], schema=ROW),
    Contract(required=["risk"], schema={"type": "array", "items": ROW}),
    Contract(
        items_key="results",
        required_item_fields=["risk"],
        schema={"required": ["other"], "properties": {"results": {"items": ROW, "minItems": 9}}},
    ),
]


@pytest.mark.parametrize("contract", CONTRACTS)
@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"results": rows}])
def test_each_key_is_valid_missing_or_invalid(contract, wrap):
    rows = [
        {"ID": "7", "Risk": "low"},
        {"id": "007", "risk": "high"},
        {"id": 1, "risk": "low"},
        {"id": "1", "risk": "low"},
        {"id": 2, "risk": "low"},
        {"id": 2, "risk": "high"},
        {"id": 3},
        {"id": 4, "risk": "odd"},
        {"id": 5, "risk": "low"},
        "stray",
    ]
    batch = read_batch(json.dumps(wrap(rows)), "id", [7, "007", 1, 2, 3, 4, "05"], contract)
    assert batch.results == {
        "7": {"id": 7, "risk": "low"},
        "007": {"id": "007", "risk": "high"},
        "1": {"id": 1, "risk": "low"},
    }
    assert (batch.missing, batch.invalid) == (("05",), ("2", "3", "4"))
    assert len(batch.faults) == 4
    assert "Ignored 2" in batch.notes[0]


def test_a_cut_off_reply_answers_for_nothing():
    batch = read_batch('[{"id": 1, "risk": "low"}, {"id": 2', "id", [1, 2], CONTRACTS[0])
    assert (batch.results, batch.missing) == ({}, ("1", "2"))


def test_a_lone_row_answers_a_batch_of_one():
    assert read_batch('{"id": 1.0, "risk": "low"}', "id", [1], CONTRACTS[0]).faults == ()


@pytest.mark.parametrize("asked", [[7, "7"], [None]])
def test_keys_that_cannot_tell_rows_apart_are_refused(asked):
    with pytest.raises(InvalidInput):
        read_batch("[]", "id", asked, Contract())
