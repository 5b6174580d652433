"""Taking the port. Light, since it comes before the scheduler starts."""

import errno
import socket
from ipaddress import ip_address

from tickwork.model.errors import SetupError

BACKLOG = 1024


def listen(host: str, port: int) -> socket.socket:
    """Connections wait in its backlog until the web server has loaded."""
    try:
        answers = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        # Of a name's addresses, more clients reach the IPv4 one.
        family, *_, address = min(answers, key=lambda answer: answer[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family, backlog=BACKLOG, dualstack_ipv6=address[0] == "::")
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SetupError(
                f"port {port} of {host} is in use; stop what has it, or choose another with --port"
            ) from None
        raise SetupError(f"cannot listen on port {port} of {host}: {getattr(error, 'strerror', error)}") from None
    # Accepted connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """Where a browser finds it."""
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
