import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cluster import until
from oddsift.errors import InputError, UnavailableError
from oddsift.streams import lines, posted
from oddsift.streams.access import Allowed
from oddsift.streams.files import GrowingFile
from oddsift.streams.lines import Lines
from oddsift.streams.played import playing
from oddsift.streams.source import Delivery
from oddsift.streams.webhook import Webhook
from oddsift.tables import TextOptions
from tests.streams.deliveries import records


def fed(data, size):
    reader, delivery = Lines(TextOptions()), Delivery()
    for start in range(0, len(data), size):
        reader.feed(data[start : start + size], delivery)
    reader.feed(b"", delivery, last=True)
    return delivery


@given(st.lists(st.text('ab ,"\né', max_size=6), min_size=1, max_size=8), st.integers(1, 40))
def test_csv_reads_as_written_however_its_bytes_are_cut(notes, size):
    rows = [{"size": f"{at}.5", "note": note} for at, note in enumerate(["x", *notes])]
    writer = csv.DictWriter(text := io.StringIO(), ["size", "note"])
    writer.writeheader()
    writer.writerows(rows)
    delivery = fed(text.getvalue().encode(), size)
    assert (records(delivery), delivery.malformed) == (rows, 0)


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    "bad", [b"oops", b"1,2,3", b'7,"open', b"\xff\xfe,1", b"9" * 300 + b",1,"[:2] * 2]
)
def test_a_malformed_line_costs_only_itself(bad, size, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", 200)
    good = b"".join(b"%d,2\n" % at for at in range(30))
    delivery = fed(b"a,b\n" + good + bad + b"\n" + good, size)
    assert [int(row["a"]) for row in records(delivery)] == [*range(30)] * 2
    assert delivery.malformed == len(delivery.examples) == 1


def test_json_lines_skip_what_is_no_record():
    text = b': 1}\n{"a": 1, "b": {"c": 2}}\n"word"\n' + b"[" * 9999 + b'\n\n{"a": 3}\n{"a": '
    delivery = fed(text, 10**6)
    assert records(delivery) == [{"a": 1, "b.c": 2}, {"a": 3, "b.c": None}]
    assert (delivery.malformed, delivery.absent) == (4, {"b.c"})


ODD_CELLS = [
    "",
    '""',
    "a",
    "b",
    '"a,""b"',
    '"a\nb"',
    'a"b',
    '"a"b',
    '"a',
    "1,2",
    "#",
    " ",
    "é",
    "\r",
]
ODD_RECORDS = [
    *('{"a": null, "b": "x"}', '{"a": 1}', '{"a": 1.5, "b": "x"}', '{"b": "y", "a": 2}', "{}"),
    *('{"a": 1, "b": "x", "c": 0}', '{"a": 1, "b": "x"} {"a": 2, "b": "y"}', '{"a": 1, "b": 2}'),
    *('{"a": 1, "b": "2026-01-02"}', '{"a": 1, "b": "\\ud800"}', '{"a": 1, "b": {"c": 1}}', "7"),
    *('{"a": 99999999999999999999, "b": "x"}', '{"a": NaN, "b": "x"}', '[{"a": 1}]', "null", "{"),
]


def same_in_bulk_and_line_by_line(head, good, odd):
    data = "\n".join([head, *[good] * 50, odd, *[good] * 50]).encode()
    bulk = fed(data, len(data))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_FEW_LINES", 1000)
        single = fed(data, len(data))
    assert len(records(bulk)) > 70
    assert (records(bulk), bulk.examples) == (records(single), single.examples)
    assert bulk.absent == single.absent


@pytest.mark.parametrize("first", ODD_CELLS)
def test_an_odd_line_among_many_reads_as_it_does_alone(first):
    for second in ODD_CELLS:
        same_in_bulk_and_line_by_line("a,b", '1,"x"', f"{first},{second}")


@pytest.mark.parametrize("odd", ODD_RECORDS)
def test_an_odd_record_among_many_reads_as_it_does_alone(odd):
    same_in_bulk_and_line_by_line("", '{"a": 1, "b": "x"}', odd)


class Tail:
    def __init__(self, path, position=None):
        self.source, self.position = GrowingFile(lambda: path, TextOptions(), position), position

    def new(self):
        """The column `a` of what has been written since."""
        deliveries = []
        for _ in range(2):
            deliveries += iter(self.source.read, None)
        self.position = json.loads(json.dumps(deliveries[-1].position)) if deliveries else None
        return [row["a"] for row in records(*deliveries)]


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_file_is_followed_through_half_lines_rotation_and_truncation(tmp_path):
    tail = Tail(path := tmp_path / "log.csv")
    assert tail.new() == []
    assert "Waiting for the file" in tail.source.trouble
    append(path, "a,b\n1,0\n2")
    assert tail.new() == ["1"]
    append(path, "5,0\n")
    assert tail.new() == ["25"]
    old = path.rename(tmp_path / "log.csv.1")
    append(old, "3,0")
    append(path, "b,a\n0,4\n")
    assert tail.new() == ["3", "4"]
    # Cut short and grown past its old size between two looks, by a writer that sends no header.
    path.write_text("0,5\n0,6\n0,7\n")
    assert tail.new() == ["5", "6", "7"]
    tail.source.close()


def test_a_file_resumes_at_its_position_even_if_it_was_rotated_meanwhile(tmp_path):
    append(path := tmp_path / "log.csv", "a,b\n1,0\n2")
    tail = Tail(path)
    assert tail.new() == ["1"]
    tail.source.close()
    append(path, "2,0\n")
    path.rename(tmp_path / "log.csv.1")
    append(path, "a,b\n3,0\n")
    again = Tail(path, tail.position)
    assert again.new() == ["22", "3"]
    again.source.close()


def test_the_generator_resumes_with_the_same_rows():
    whole = playing(None, None, share=0.1, drifts="gradual").read().parts[0]
    rest = playing(None, None, share=0.1, drifts="gradual", position=1000).read().parts[0]
    assert whole.cells(slice(1000, 1500)) == rest.cells(slice(500))


def test_a_sender_is_answered_only_after_the_receipt_and_is_pushed_back(monkeypatch):
    monkeypatch.setattr(posted, "MOST_WAITING_ROWS", 3)
    source = posted.Posted()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(source.post, b"a,b\n1,2\n3,4")
        until(lambda: source.backlog)
        with pytest.raises(UnavailableError, match="behind"):
            source.post(b'[{"a": 1}, {"a": 2}]')
        delivery = source.read()
        second = pool.submit(source.post, b'{"a": 1}\n{"a": 2}')
        until(lambda: source.backlog)
        assert not first.done()
        delivery.receipts[0]()
        assert first.result().rows == 2
        source.close()
        with pytest.raises(UnavailableError, match="Send them again"):
            second.result()


def test_a_webhook_tries_again_and_follows_no_redirect(receiver):
    receiver.statuses = [307]
    webhook = Webhook(f"http://{receiver.address}/hook?key=1", {})
    webhook.announce([{"first": 1}, {"first": 5}])
    assert webhook.close(60) == 0
    assert receiver.events == [{"first": 1}, {"first": 5}]
    assert receiver.paths == ["/hook?key=1"] * 2


def test_only_what_was_allowed_is_reached(tmp_path, monkeypatch):
    (inside := tmp_path / "logs").mkdir()
    (inside / "link.csv").symlink_to(tmp_path / "secret.csv")
    monkeypatch.setenv("ODDSIFT_ALLOW_FOLDERS", str(inside))
    monkeypatch.setenv("ODDSIFT_ALLOW_BROKERS", "mqtts://plant:p%40ss@broker.example")
    monkeypatch.setenv("ODDSIFT_ALLOW_WEBHOOKS", "Hooks.example, other.example:81")
    allowed = Allowed.from_environment()
    assert allowed.file("a.csv") == inside / "a.csv"
    assert allowed.broker("broker.example:8883").password == "p@ss"
    assert allowed.webhook("https://hooks.example/a") and allowed.webhook("http://other.example:81")
    refused = {
        allowed.file: ["../secret.csv", "link.csv", f"{inside}2/a.csv", "a\0"],
        allowed.broker: ["broker.example:1883"],
        allowed.webhook: [
            "https://hooks.example:81/",
            "http://other.example/",
            "https://hooks.example@other.example/",
            "https://hooks.example.other.example/",
            "ftp://hooks.example/",
        ],
        Allowed().file: [str(inside / "a.csv")],
        Allowed().webhook: ["https://hooks.example/a"],
    }
    for check, addresses in refused.items():
        for address in addresses:
            with pytest.raises(InputError):
                check(address)
