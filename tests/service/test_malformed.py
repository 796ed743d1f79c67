"""Generated requests to every route, and generated files: refused cleanly, never a failure."""

import logging
import re
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift.components import create_app
from oddsift.errors import InputError

TEXT = st.text(max_size=8) | st.sampled_from(["\0", "-1", "9" * 30, "nan", "..", "0", "csv"])
KEYS = st.sampled_from(["events", "showing", "rows", "id", "label", "undo", "output", "inputs"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | TEXT, inner, max_size=3),
    max_leaves=6,
)
BODIES = st.builds(dict, json=JSON) | st.builds(
    dict,
    data=st.binary(max_size=30) | st.just(b"[" * 5000),
    content_type=st.sampled_from(["application/json", "text/csv", "multipart/form-data"]),
)
QUERIES = st.dictionaries(st.sampled_from(["version", "look", "rows", "token"]) | TEXT, TEXT)


@pytest.fixture
def server(workspace):
    return create_app(workspace, login=False).server


@settings(max_examples=15)
@given(TEXT, QUERIES, BODIES, st.booleans())
def test_no_request_breaks_a_route(server, review, caplog, part, query, body, real):
    client, part = server.test_client(), quote(part, safe="")
    for rule in server.url_map.iter_rules():
        path = rule.rule.replace("<review_id>", review.id if real else part)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            address = re.sub("<.*?>", lambda _: part, path)
            response = client.open(
                "/" + address.lstrip("/"), method=method, query_string=query, **body
            )
            assert response.status_code < 500, (method, rule, response.text)
    assert [each for each in caplog.records if each.levelno >= logging.ERROR] == []


STARTS = [
    b"",
    b"a,b\n1,2\n",
    b"PK\3\4",
    b"PAR1",
    b"\x93NUMPY",
    b"\x1f\x8b",
    b'{"a":',
    b"MATLAB 5.0",
]
NAMES = ["a.csv", "a.xlsx", "a.parquet", "a.npz", "a.jsonl", "a.mat", "a.gz", "\0", "\ud800.csv"]


@settings(max_examples=25)
@given(st.sampled_from(STARTS), st.binary(max_size=200), st.sampled_from(NAMES))
def test_a_file_becomes_a_review_or_is_refused_for_a_reason(open_file, start, rest, name):
    try:
        review = open_file(start + rest, name)
    except InputError as error:
        assert " failed: " not in str(error)  # The words of a job that crashed.
    else:
        assert review.send()["labels"] == 0
