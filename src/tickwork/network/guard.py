"""The address guard: workflows of untrusted authors reach public addresses only.

A name is resolved once and the connection goes to an address that was checked, so no second DNS answer can change it.
"""

import socket
import time
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from tickwork.network.errors import AddressRefusedError, NetworkError

# Spelled out, because `is_global` differs between Python's patch releases and passes multicast.
_SPECIAL_IPV4 = [
    IPv4Network(network)
    for network in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",  # multicast, reserved and broadcast
    )
]
_GLOBAL_IPV6 = IPv6Network("2000::/3")
_SPECIAL_IPV6 = [IPv6Network(network) for network in ("2001::/23", "2001:db8::/32", "3fff::/20")]
_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str | IPv4Address | IPv6Address) -> bool:
    """Whether this is one host on the internet. An IPv6 address that wraps an IPv4 one is judged by that."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv4Address):
        return not any(ip in network for network in _SPECIAL_IPV4)
    wrapped = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
    if wrapped is not None:
        return is_public(wrapped)
    return ip in _GLOBAL_IPV6 and not any(ip in network for network in _SPECIAL_IPV6)


def permitted(host: str, addresses: list[str], *, trusted: bool) -> list[str]:
    """Those of a host's addresses that this author may reach, which must be at least one."""
    allowed = [address for address in addresses if trusted or is_public(address)]
    if not allowed:
        raise AddressRefusedError(
            f"{host} is a loopback, private or link-local address, which only an installation administrator's "
            "workflows may reach, unless an administrator allows it for this workspace"
        )
    return allowed


def resolve(host: str, port: int, *, trusted: bool) -> list[str]:
    """The addresses to try, in order. Blocks."""
    try:
        answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise NetworkError(f"cannot find the host {host}: {cause_of(error)}") from None
    return permitted(host, list(dict.fromkeys(str(answer[4][0]) for answer in answers)), trusted=trusted)


def connect(host: str, port: int, *, trusted: bool, timeout: float) -> socket.socket:
    """A connected socket with `timeout` set on it, or NetworkError."""
    addresses = resolve(host, port, trusted=trusted)
    deadline = time.monotonic() + timeout
    for tried, address in enumerate(addresses):
        # Each address gets a share of the time, so a dead IPv6 route leaves some for IPv4.
        share = max(deadline - time.monotonic(), 0.001) / (len(addresses) - tried)
        try:
            connected = socket.create_connection((address, port), share)
        except OSError as error:
            cause = cause_of(error)
        else:
            connected.settimeout(timeout)
            return connected
    raise NetworkError(f"cannot connect to {host}:{port}: {cause}")


def cause_of(error: BaseException) -> str:
    """The operating system's words for a failure, without its number."""
    return str(getattr(error, "strerror", None) or error) or type(error).__name__
