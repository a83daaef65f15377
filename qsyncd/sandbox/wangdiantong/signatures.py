"""The signatures of the two routes."""

import hashlib
import hmac
from collections.abc import Mapping


def qimen_signature(params: Mapping[str, str], secret: str, *, with_empty_values: bool) -> str | None:
    """None if `sign_method` is not one that the gateway knows."""
    pairs = sorted(params.items())
    text = "".join(name + value for name, value in pairs if name != "sign" and (value or with_empty_values))
    method = params.get("sign_method", "")
    if method == "md5":
        return hashlib.md5(f"{secret}{text}{secret}".encode()).hexdigest().upper()
    digest = {"hmac": "md5", "hmac-sha256": "sha256"}.get(method)
    return digest and hmac.new(secret.encode(), text.encode(), digest).hexdigest().upper()


def direct_signature(params: Mapping[str, str], secret: str) -> str:
    """Lengths count characters, not bytes."""
    pairs = sorted(params.items())
    packed = ";".join(f"{len(k):02}-{k}:{len(v):04}-{v}" for k, v in pairs if k != "sign")
    return hashlib.md5((packed + secret).encode()).hexdigest()
