"""`tickwork`, unable to reach any host: what a fuzzer writes may be polled and mailed, but must go nowhere."""

import sys

from tickwork.cli.main import main


def refuse_the_network(event, arguments):
    # The one look-up left is of the address that `serve` listens on. The database's driver connects by itself.
    if event == "socket.connect" or (event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"):
        raise OSError("this process has no network")


if __name__ == "__main__":
    sys.addaudithook(refuse_the_network)
    sys.exit(main())
