"""Wangdiantong's signatures, one for each route."""

import hashlib
import hmac


def sign_qimen(secret: str, parameters: dict[str, str]) -> str:
    text = "".join(name + value for name, value in sorted(parameters.items()) if value)
    match parameters.get("sign_method", "md5"):
        case "md5":
            return hashlib.md5(f"{secret}{text}{secret}".encode()).hexdigest().upper()
        case method:
            digest = "md5" if method == "hmac" else "sha256"
            return hmac.new(secret.encode(), text.encode(), digest).hexdigest().upper()


def sign_direct(secret: str, parameters: dict[str, str]) -> str:
    # Lengths count characters, not bytes.
    packed = ";".join(f"{len(name):02}-{name}:{len(value):04}-{value}" for name, value in sorted(parameters.items()))
    return hashlib.md5((packed + secret).encode()).hexdigest()
