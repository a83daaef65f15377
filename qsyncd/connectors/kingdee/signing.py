"""Kingdee's two ways to prove who is calling."""

import hashlib
import hmac
from base64 import b64decode, b64encode
from urllib.parse import quote, unquote, urlsplit

# A constant of the vendor's SDKs, not a credential.
MASK = b"0054f397c6234378b09ca7d3e5debce7"


def signed_headers(*, url: str, app_id: str, app_secret: str, app_data: str, timestamp: str) -> dict[str, str]:
    """`app_data` is "account,user,language,organization"."""
    client_id, tail = app_id.split("_", 1)
    client_secret = b64encode(bytes(a ^ b for a, b in zip(b64decode(tail), MASK, strict=False))).decode()
    path = quote(unquote(urlsplit(url).path), safe="")
    request = f"POST\n{path}\n\nx-api-nonce:{timestamp}\nx-api-timestamp:{timestamp}\n"
    return {
        "X-Api-ClientID": client_id,
        "X-Api-Auth-Version": "2.0",
        "x-api-timestamp": timestamp,
        "x-api-nonce": timestamp,
        "x-api-signheaders": "x-api-timestamp,x-api-nonce",
        "X-Api-Signature": _mac(client_secret, request),
        "X-Kd-Appkey": app_id,
        "X-Kd-Appdata": b64encode(app_data.encode()).decode(),
        "X-Kd-Signature": _mac(app_secret, app_id + app_data),
    }


def login_signature(
    *, acct_id: str, username: str, app_id: str, app_secret: str, timestamp: int, algorithm: str
) -> str:
    ordered = sorted([acct_id, username, app_id, app_secret, str(timestamp)])
    return hashlib.new(algorithm, "".join(ordered).encode()).hexdigest()


def _mac(key: str, text: str) -> str:
    # Kingdee encodes the hex digits, not the digest.
    return b64encode(hmac.new(key.encode(), text.encode(), "sha256").hexdigest().encode()).decode()
