"""The source that subscribes to a topic of an MQTT 5 broker."""

import ssl
import sys
import threading
from collections import deque
from functools import partial
from typing import Any

from ..errors import InputError
from .access import Broker
from .lines import LONGEST_LINE
from .records import read_messages
from .source import WAIT, Delivery, Source

MOST_WAITING = 20_000
"""Messages. The broker holds back further ones of QoS 1; further ones of QoS 0 are dropped."""
_MOST_WAITING_BYTES = 64 << 20
_SESSION_SECONDS = 7 * 24 * 3600


class Subscription(Source):
    """Acknowledges a message only once it is safe.

    Under a `client_id`, the broker keeps what is published while we are away, for up to a week.
    Without one, somebody is waiting at a terminal, and a refusal at the start is an InputError.
    """

    def __init__(self, broker: Broker, topic: str, client_id: str = "") -> None:
        try:
            from paho.mqtt import client, enums, packettypes, properties
        except ImportError:
            raise InputError("MQTT needs an extra: pip install 'oddsift[mqtt]'.") from None

        self._broker, self._topic = broker, topic
        self._changed = threading.Condition()
        self._waiting: deque[tuple[Any, int]] = deque()
        self._bytes = self._dropped = self._connections = 0
        self._patient, self._refusal = bool(client_id), ""
        self.trouble = f"Connecting to {broker.address} …"
        self._client = mqtt = client.Client(
            enums.CallbackAPIVersion.VERSION2, client_id, protocol=client.MQTTv5, manual_ack=True
        )
        if broker.user:
            mqtt.username_pw_set(broker.user, broker.password)
        if broker.tls:
            mqtt.tls_set()
        mqtt.on_connect, mqtt.on_subscribe = self._connected, self._subscribed
        mqtt.on_message = self._arrived
        mqtt.on_disconnect = mqtt.on_connect_fail = self._lost
        mqtt.reconnect_delay_set(1, 15)
        asked = properties.Properties(packettypes.PacketTypes.CONNECT)
        asked.ReceiveMaximum = MOST_WAITING
        asked.SessionExpiryInterval = _SESSION_SECONDS if client_id else 0
        mqtt.connect_async(broker.host, broker.port, clean_start=not client_id, properties=asked)
        mqtt.loop_start()

    def _connected(self, mqtt: Any, _: Any, flags: Any, reason: Any, __: Any) -> None:
        if reason.is_failure:
            self._refuse(f"{self._broker.address} refused the connection: {reason}.")
            return
        from paho.mqtt.subscribeoptions import SubscribeOptions

        with self._changed:
            self._connections += 1
            if flags.session_present:
                # The broker sends these again.
                self._waiting = deque(each for each in self._waiting if not each[0].qos)
                self._bytes = sum(len(message.payload) for message, _ in self._waiting)
        # A retained message is news only to a new subscription.
        mqtt.subscribe(self._topic, options=SubscribeOptions(qos=1, retainHandling=1))

    def _subscribed(self, _: Any, __: Any, ___: Any, reasons: list[Any], ____: Any) -> None:
        if reasons[0].is_failure:
            self._refuse(f"{self._broker.address} refused the topic: {reasons[0]}.")
        else:
            self.trouble, self._refusal, self._patient = "", "", True

    def _lost(self, *_: Any) -> None:
        # The client calls this while it handles the error, and does not pass that on.
        error = sys.exception()
        if isinstance(error, ssl.SSLCertVerificationError):
            self._refuse(
                f"The certificate of {self._broker.address} is not trusted: {error.verify_message}."
                " For an authority of your own, name its file in SSL_CERT_FILE."
            )
        elif isinstance(error, OSError) or not self._refusal:
            self.trouble = f"Cannot reach {self._broker.address}; trying again."

    def _refuse(self, cause: str) -> None:
        self._refusal = cause
        if self._patient:
            self.trouble = cause

    def _arrived(self, _: Any, __: Any, message: Any) -> None:
        with self._changed:
            if not message.qos and self._is_full():
                self._dropped += 1
                return
            # While this thread waits it reads nothing, which holds the broker back.
            self._changed.wait_for(lambda: self._bytes < _MOST_WAITING_BYTES)
            self._waiting.append((message, self._connections))
            self._bytes += len(message.payload)
            self._changed.notify_all()

    def _is_full(self) -> bool:
        return len(self._waiting) >= MOST_WAITING or self._bytes >= _MOST_WAITING_BYTES

    def read(self) -> Delivery | None:
        if self._refusal and not self._patient:
            raise InputError(self._refusal)
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, WAIT):
                return None
            taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), self.appetite))]
            delivery, self._dropped = Delivery(dropped=self._dropped), 0
            self._bytes -= sum(len(message.payload) for message, _ in taken)
            self.backlog = len(self._waiting)
            self._changed.notify_all()
        payloads = []
        for message, connection in taken:
            if len(message.payload) > LONGEST_LINE:
                delivery.reject(message.payload, f"is longer than {LONGEST_LINE >> 20} MiB")
            else:
                payloads.append(message.payload)
            if message.qos:
                delivery.receipts.append(partial(self._acknowledge, message, connection))
        read_messages(payloads, delivery)
        return delivery

    def _acknowledge(self, message: Any, connection: int) -> None:
        # On a later connection, the same number may stand for another message.
        if connection == self._connections:
            self._client.ack(message.mid, message.qos)

    def close(self) -> None:
        with self._changed:
            self._bytes = -_MOST_WAITING_BYTES
            self._changed.notify_all()
        self._client.disconnect()
        self._client.loop_stop()
