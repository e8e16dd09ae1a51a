"""Authenticated encryption for the columns that may hold a secret."""

import hashlib
import os
import zlib
from collections.abc import Sequence

from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

_PLAIN, _DEFLATED = b"\x01", b"\x02"
_DEFLATE_FROM_BYTES = 1024
_KEY_ID_BYTES = 4
_NONCE_BYTES = 12
_HEAD_BYTES = 1 + _KEY_ID_BYTES


class WrongKey(Exception):
    """The value was sealed with a key that this process was not given."""


class Cipher:
    """Seals with the current key, and opens with it or with any former one.

    A sealed value is: format byte, key id, nonce, AES-256-GCM-SIV ciphertext.
    """

    digest_key: bytes
    """Stored in the database, and set once that has been opened."""

    def __init__(self, secret: str, former_secrets: Sequence[str] = ()) -> None:
        self._keys = dict(map(_derive, [secret, *former_secrets]))
        self.key_id = next(iter(self._keys))

    def digest(self, data: bytes) -> str:
        """Equal for equal data. Keyed, so that a four-digit PIN cannot be found by trying all."""
        return hashlib.blake2b(data, digest_size=16, key=self.digest_key).hexdigest()

    def seal(self, data: bytes) -> bytes:
        head = _PLAIN + self.key_id
        if len(data) >= _DEFLATE_FROM_BYTES:  # Ciphertext is beyond the database's compression.
            head, data = _DEFLATED + self.key_id, zlib.compress(data, 1)
        nonce = os.urandom(_NONCE_BYTES)
        return head + nonce + self._keys[self.key_id].encrypt(nonce, data, head)

    def is_current(self, value: bytes) -> bool:
        return value[1:_HEAD_BYTES] == self.key_id

    def open(self, value: bytes) -> bytes:
        head, body = value[:_HEAD_BYTES], value[_HEAD_BYTES:]
        key = self._keys.get(head[1:])
        if key is None:
            raise WrongKey
        data = key.decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], head)
        return zlib.decompress(data) if head[:1] == _DEFLATED else data


def _derive(secret: str) -> tuple[bytes, AESGCMSIV]:
    material = HKDF(SHA256(), _KEY_ID_BYTES + 32, None, b"nightdesk").derive(secret.encode())
    return material[:_KEY_ID_BYTES], AESGCMSIV(material[_KEY_ID_BYTES:])
