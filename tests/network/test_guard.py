import socket

import pytest

from tickwork.network import guard
from tickwork.network.errors import AddressRefusedError, NetworkError

NOT_PUBLIC = """
0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255
192.0.0.9 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 239.1.1.1 240.0.0.1 255.255.255.255
:: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 ::ffff:0.0.0.0 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1::
2002:c0a8:101::1 2001::1 2001:db8::1 fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1 localhost 127.1
"""
PUBLIC = "1.1.1.1 100.63.255.255 100.128.0.0 172.32.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1 2002:101:101::"


def test_special_addresses_are_not_public_in_any_form():
    assert [address for address in NOT_PUBLIC.split() if guard.is_public(address)] == []


def test_ordinary_addresses_are_public_in_any_form():
    assert [address for address in PUBLIC.split() if not guard.is_public(address)] == []


def test_only_the_public_addresses_of_a_mixed_answer_are_permitted():
    assert guard.permitted("mixed", ["10.0.0.1", "1.1.1.1"], trusted=False) == ["1.1.1.1"]
    assert guard.permitted("mixed", ["10.0.0.1", "1.1.1.1"], trusted=True) == ["10.0.0.1", "1.1.1.1"]


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433", "::ffff:127.0.0.1"])
def test_an_untrusted_author_is_refused_before_any_packet(listener, host):
    with pytest.raises(AddressRefusedError, match="installation administrator"):
        guard.connect(host, listener.getsockname()[1], trusted=False, timeout=30)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_a_trusted_author_connects(listener):
    with guard.connect(*listener.getsockname(), trusted=True, timeout=30) as connected:
        assert connected.getpeername() == listener.getsockname()
        assert connected.gettimeout() == 30


def test_a_refused_connection_names_the_server():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(NetworkError, match=r"cannot connect to 127.0.0.1:\d+: Connection refused"):
            guard.connect(*bound.getsockname(), trusted=True, timeout=30)
