"""Plans in the cache. `hooks/redirect.js` finds and checks them in the same way."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from typing import Any

from interceptor.kit import Kit
from runtime.cache import write_atomically


def make(path: str, destination: str) -> bytes:
    """The plan for the module at `path`, as JSON. It is kept behind its checksum."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start a thread for every core.
    from interceptor.plan import plan_text

    text = plan_text(path).encode()
    with suppress(OSError):
        write_atomically(destination, _checksum(text) + b" " + text)
    return text


def plan_for(path: str, kit: Kit) -> Any:
    status = os.stat(path)
    identity = status.st_dev, status.st_ino, status.st_size, *divmod(status.st_ctime_ns, 10**9)
    kept = f"{kit.plans}/{'-'.join(f'{number:x}' for number in identity)}"
    with suppress(OSError), open(kept, "rb") as file:
        checksum, _, text = file.read().partition(b" ")
        if checksum == _checksum(text):
            return json.loads(text)
    return json.loads(make(path, kept))


def _checksum(text: bytes) -> bytes:
    return sha256(text).hexdigest().encode()
