"""The address that links begin with. It never comes from a request, whose Host header anyone can choose."""

from tickwork.operations.installation import Installation
from tickwork.store.addresses import read_base_url, save_served_address


def remember_address(installation: Installation, url: str) -> None:
    """For commands and workers, which cannot otherwise know where the web server listens."""
    installation.database.transact(lambda tx: save_served_address(tx, url))


def base_url(installation: Installation) -> str:
    with installation.database.read() as tx:
        return read_base_url(tx, installation.settings.url)
