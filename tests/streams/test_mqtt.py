import re
from contextlib import closing

import pytest

from benchmarks.cluster import until
from oddsift.streams import mqtt
from oddsift.streams.access import Broker
from tests.streams.deliveries import records


def subscribed(broker, client_id=""):
    source = mqtt.Subscription(Broker.parse(broker.address)[0], "plant/#", client_id)
    until(lambda: not source.trouble)
    return source


def collected(source, count):
    deliveries = []

    def enough():
        deliveries.extend(filter(None, [source.read()]))
        return sum(each.rows + each.malformed + each.dropped for each in deliveries) >= count

    until(enough)
    return deliveries


def test_mqtt_sends_again_what_got_no_receipt_and_reconnects(broker):
    source = subscribed(broker, "test")
    broker.publish("plant/a", [{"a": 1}, b"{oops", 21.5])
    deliveries = collected(source, 3)
    assert sum(each.malformed for each in deliveries) == 1
    assert records(*deliveries)[-1]["value"] == 21.5
    for receipt in (receipt for each in deliveries for receipt in each.receipts):
        receipt()
    broker.publish("plant/a", [{"a": 2}])
    collected(source, 1)
    source.close()
    broker.publish("plant/a", [{"a": 3}])
    source = subscribed(broker, "test")
    assert records(*collected(source, 2)) == [{"a": 2}, {"a": 3}]
    broker.stop()
    until(lambda: "trying again" in source.trouble)
    broker.start()
    until(lambda: not source.trouble)
    broker.publish("plant/b", [{"a": 4}])
    assert records(*collected(source, 1)) == [{"a": 4}]
    source.close()


def test_mqtt_counts_what_it_drops(broker, monkeypatch):
    source = subscribed(broker)
    monkeypatch.setattr(mqtt, "MOST_WAITING", 10)
    broker.publish("plant/a", [{"a": at} for at in range(50)], qos=0)
    broker.publish("plant/a", [{"a": 50}])
    until(lambda: len(source._waiting) == 11)
    delivery = source.read()
    assert (delivery.rows, delivery.dropped) == (11, 40)
    source.close()


def test_mqtt_logs_in_over_tls(guarded_broker, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", guarded_broker.certificate)
    url = f"mqtts://plant:p%40ss@{guarded_broker.address}/plant/#"
    with closing(mqtt.Subscription(*Broker.parse(url))) as source:
        until(lambda: not source.trouble, 20)
        login = {"username": "plant", "password": "p@ss"}
        tls = {"ca_certs": guarded_broker.certificate}
        guarded_broker.publish("plant/a", [{"a": 1}], auth=login, tls=tls)
        assert records(*collected(source, 1)) == [{"a": 1}]


@pytest.mark.parametrize(
    ("start", "trusted", "cause"),
    [
        ("mqtts://plant:wrong@127.0.0.1", True, "refused the connection: Not authorized"),
        ("mqtts://127.0.0.1", True, "refused the connection: Not authorized"),
        ("mqtts://plant:p%40ss@127.0.0.1", False, "not trusted: self.signed certificate"),
    ],
)
def test_a_failed_login_ends_the_command_and_is_shown_on_the_page(
    run, guarded_broker, monkeypatch, start, trusted, cause
):
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", guarded_broker.certificate)
    result = run("stream", url := f"{start}:{guarded_broker.port}/a")
    assert result.exit_code == 1 and len(re.findall(cause, result.stderr)) == 1
    assert "p@ss" not in result.stderr and "p%40ss" not in result.stderr
    with closing(mqtt.Subscription(*Broker.parse(url), "page")) as source:
        until(lambda: "Connecting" not in source.trouble, 20)
        assert source.read() is None and re.search(cause, source.trouble)
