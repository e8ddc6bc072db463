"""How reviews share the webhook's memory."""

import io
import json
import tracemalloc
from contextlib import ExitStack

import pytest
from werkzeug.exceptions import TooManyRequests

from webhook.admission import memory
from webhook.admission.review import Answer

LARGEST = b" " * memory.MAX_BODY


@pytest.fixture
def bodies(monkeypatch):
    monkeypatch.setattr(memory, "TURN_SECONDS", 0)
    return memory.Bodies()


@pytest.mark.parametrize(
    "item", ["{}", "[[[[[[[[]]]]]]]]", '{"a":{"a":{}}}', "1e15", '"ab"', '"\x7f\x7f\x7f\x7f"']
)
def test_decoding_and_patching_take_no_more_than_was_reckoned(item):
    body = ('{"a":["\N{GRINNING FACE}"' + f",{item}" * 5000 + "]}").encode()
    tracemalloc.start()
    try:
        json.dumps(Answer(metadata=json.loads(body)).to_json("1")).encode()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= memory.decoded_size(body)


def test_large_reviews_take_turns_and_an_ordinary_one_needs_none(bodies):
    with ExitStack() as first:
        bodies.read(io.BytesIO(LARGEST), first)
        with pytest.raises(TooManyRequests), ExitStack() as second:
            bodies.read(io.BytesIO(LARGEST), second)
        assert bodies.read(io.BytesIO(b"{}"), first) == b"{}"
    for _ in range(6):
        with ExitStack() as later:
            assert bodies.read(io.BytesIO(LARGEST), later) == LARGEST


def test_a_body_that_finds_no_room_is_read_to_its_end_and_keeps_none(monkeypatch):
    monkeypatch.setattr(memory, "ALL_BODIES", memory.MIB)
    bodies, stream = memory.Bodies(), io.BytesIO(LARGEST)
    with ExitStack() as held:
        with pytest.raises(TooManyRequests):
            bodies.read(stream, held)
        assert stream.read() == b""
        assert len(bodies.read(io.BytesIO(b" " * memory.MIB), held)) == memory.MIB
