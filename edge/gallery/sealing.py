"""Authenticated encryption. A value opens only under its key and the label of its own row."""

import hmac
import json
import os
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

KEY_BYTES = 32
NONCE_BYTES = 12


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def seal(key: bytes, label: str, plain: bytes) -> bytes:
    # ChaCha20 rather than AES, because Pis before the 5 have no AES instructions.
    nonce = os.urandom(NONCE_BYTES)
    return nonce + ChaCha20Poly1305(key).encrypt(nonce, plain, label.encode())


def unseal(key: bytes, label: str, sealed: object) -> bytes | None:
    """What was sealed, or None. A damaged file can yield a value of any type."""
    if not isinstance(sealed, bytes) or len(sealed) < NONCE_BYTES:
        return None
    nonce, body = sealed[:NONCE_BYTES], sealed[NONCE_BYTES:]
    try:
        return ChaCha20Poly1305(key).decrypt(nonce, body, label.encode())
    except InvalidTag:
        return None


def seal_json(key: bytes, label: str, value: object) -> bytes:
    return seal(key, label, json.dumps(value, separators=(",", ":")).encode())


def unseal_json(key: bytes, label: str, sealed: object) -> Any:
    text = unseal(key, label, sealed)
    return None if text is None else json.loads(text)


def digest(key: bytes, text: str) -> bytes:
    """A keyed hash. It also makes one key into several, each for one purpose."""
    return hmac.digest(key, text.encode(errors="backslashreplace"), "sha256")
