"""Names for pieces of work, which are equal only if the work is."""

import hashlib
from dataclasses import fields, is_dataclass
from pathlib import PurePath

import numpy as np

from bovw_studio.version import __version__

_PLAIN = (type(None), int, float, str, bytes, PurePath, np.number, np.bool_)
"""The repr of each of these tells its type, and all of its value."""


def content_key(*parts: object) -> str:
    """A name for whatever is computed from these arrays, dataclasses, containers and plain values.

    Raises TypeError for any other value, whose repr might leave something out.
    """
    digest = hashlib.blake2b(__version__.encode(), digest_size=16)

    def add(part: object) -> None:
        if isinstance(part, _PLAIN):
            digest.update(f"{part!a},".encode())
        elif isinstance(part, np.ndarray) and not part.dtype.hasobject:
            digest.update(f"<{part.dtype}{part.shape}".encode())
            digest.update(part.tobytes())
        elif isinstance(part, tuple | list):
            digest.update(f"[{len(part)}:".encode())
            for item in part:
                add(item)
        elif isinstance(part, dict):
            digest.update(b"{")
            add(list(part.items()))
        elif is_dataclass(part) and not isinstance(part, type):
            digest.update(f"({type(part).__module__}.{type(part).__qualname__}".encode())
            add([getattr(part, member.name) for member in fields(part)])
        else:
            raise TypeError(f"a {type(part).__name__} cannot be part of a key")

    add(parts)
    return digest.hexdigest()
