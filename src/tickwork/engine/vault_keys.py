"""The encryption keys: the lines of `TICKWORK_KEY`, or else of a private file. The newest comes first."""

import fcntl
import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path

from pydantic import SecretStr

from tickwork.model.errors import SetupError
from tickwork.model.settings import data_folder
from tickwork.store.database import Database


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    """Stored with what it seals. It tells nothing of the material."""
    material: bytes = field(repr=False)


class KeyRing:
    def __init__(self, given: SecretStr | None, database: Database) -> None:
        self._given = given
        self._database = database

    @property
    def file(self) -> Path | None:
        """None when the keys come from the environment."""
        if self._given is not None:
            return None
        data = self._database.backend.file
        return data.with_name(f"{data.name}.key") if data else data_folder() / "postgresql.key"

    def find(self, key_id: str) -> Key:
        for key in self._keys():
            if key.id == key_id:
                return key
        if self.file is None and (on_disk := KeyRing(None, self._database)).holds(key_id):
            raise SetupError(f"the secrets are encrypted with a key in {on_disk.file}: unset TICKWORK_KEY, or add it")
        if self.file is None:
            problem = "TICKWORK_KEY is another"
        elif self._lines():
            problem = f"{self.file} does not hold it"
        else:
            problem = f"TICKWORK_KEY is not set and {self.file} is missing or empty"
        raise SetupError(
            f"the key that encrypted this database's secrets is not here: {problem}. "
            "Restore it; if it is lost for good, see `tickwork key forget --help`"
        )

    def holds(self, key_id: str) -> bool:
        """Also in a key file that `TICKWORK_KEY` hides."""
        hidden = KeyRing(None, self._database)._keys() if self.file is None else ()
        return any(key.id == key_id for key in chain(self._keys(), hidden))

    def newest(self) -> Key:
        return next(self._keys(), None) or self.add()

    def add(self) -> Key:
        """A new key, which is on disk before anything is sealed with it. Earlier ones stay, for backups."""
        if (file := self.file) is None:
            raise SetupError("TICKWORK_KEY is blank: give it some text, or unset it")
        line = secrets.token_urlsafe(32).encode()
        try:
            file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            folder = os.open(file.parent, os.O_RDONLY)
            try:
                # Several PostgreSQL databases may share the file, so no database's lock protects it.
                fcntl.flock(folder, fcntl.LOCK_EX)
                _replace(file, b"\n".join([line, *self._lines(), b""]), self._database.backend.file or file)
                os.fsync(folder)
            finally:
                os.close(folder)
        except OSError as error:
            raise SetupError(f"the key file {file} cannot be written: {error.strerror}") from None
        return _derive(line)

    def _keys(self) -> Iterator[Key]:
        return map(_derive, self._lines())

    def _lines(self) -> list[bytes]:
        """Read at each use, which is how a running node learns of a rotation."""
        try:
            content = os.fsencode(self._given.get_secret_value()) if self._given is not None else _read(self.file)
        except OSError as error:
            raise SetupError(f"the key file {self.file} cannot be read: {error.strerror}") from None
        return [line.strip() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip()]


def _read(file: Path | None) -> bytes:
    return file.read_bytes() if file and file.exists() else b""


def _replace(file: Path, content: bytes, owned_like: Path) -> None:
    # A mounted secret is often a link, and what it points to is what other programs read.
    file = file.resolve()
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=f"{file.name}.", delete=False) as draft:
        try:
            # After `sudo tickwork key rotate`, the service's own user must still be able to read it.
            if os.geteuid() == 0 and owned_like.exists():
                os.fchown(draft.fileno(), owned_like.stat().st_uid, owned_like.stat().st_gid)
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(file)
        finally:
            Path(draft.name).unlink(missing_ok=True)


@lru_cache(maxsize=64)
def _derive(text: bytes) -> Key:
    """Slowly, since the text may be a passphrase."""
    derived = hashlib.scrypt(text, salt=b"tickwork vault", n=2**14, r=8, p=1, dklen=40)
    return Key(derived[32:].hex(), derived[:32])
