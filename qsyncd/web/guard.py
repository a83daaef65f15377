"""What keeps other sites, and other names for this address, away from the console."""

from contextlib import suppress
from ipaddress import ip_address

from aiohttp import web
from yarl import URL

from qsyncd.config.loader import Config

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "qsyncd",
}


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    own = {name: response.headers[name] for name in ["Cache-Control"] if name in response.headers}
    response.headers.update(HEADERS | own)


def is_our_host(request: web.Request, config: Config) -> bool:
    """Any other name may be a stranger's that has been pointed at this address."""
    local, *_ = request.get_extra_info("sockname") or [""]
    names = {"localhost", local, config.listen[0].lower(), _host(config.console.url or "")}
    host = _host(f"http://{request.headers.get('Host', '')}")
    return bool(host) and (host in names or _is_loopback(host))


def is_from_our_page(request: web.Request, config: Config) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    # Over plain HTTP a browser sends only the origin. A request with neither is not a browser's.
    return request.headers.get("Origin") in (None, config.console.url, f"http://{request.host}")


def is_over_tls(request: web.Request, config: Config) -> bool:
    """Whether it came through the proxy at an https address."""
    url = config.console.url or ""
    direct = request.headers.get("Origin") == f"http://{request.host}" and _host(f"http://{request.host}") != _host(url)
    return url.startswith("https:") and not direct


def client_address(request: web.Request, config: Config) -> str:
    """Only a proxy on this machine is believed, and only in what it added itself."""
    peer = request.remote or ""
    if config.console.url and _is_loopback(peer):
        return ",".join(request.headers.getall("X-Forwarded-For", [])).rpartition(",")[2].strip()[:64] or peer
    return peer


def local_path(path: str, otherwise: str = "/") -> str:
    """Where a form may send the browser next: never to another site."""
    ours = path.startswith("/") and not path.startswith("//") and "\\" not in path
    return path if ours and path.isascii() and path.isprintable() and " " not in path else otherwise


def _host(url: str) -> str:
    with suppress(ValueError):
        parts = URL(url)
        if not (parts.user or parts.password or parts.query_string or parts.fragment or parts.path.strip("/")):
            return parts.host or ""
    return ""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return False
