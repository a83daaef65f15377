"""Access tokens, and their renewal."""

from collections.abc import Mapping
from dataclasses import dataclass

from qsyncd.sandbox.jushuitan.behaviour import Behaviour, Limits
from qsyncd.sandbox.jushuitan.schema import check_that
from qsyncd.sandbox.server import Refusal, Simulator
from qsyncd.sandbox.wire import Json

_DAY = 86400


def token_expired() -> Refusal:
    return Refusal(100, "验证失败！无效的access_token或access_token已过期")


@dataclass(slots=True)
class Grant:
    access_token: str
    refresh_token: str
    issued: float
    expires: float


class Tokens:
    def __init__(self, server: Simulator[Behaviour, Limits]) -> None:
        self.grants: dict[str, Grant] = {}  # by access token
        self._server = server

    def issue(self, access_token: str = "", refresh_token: str = "") -> Grant:
        server, now = self._server, self._server.clock()
        expires = now + server.behaviour.token_days * _DAY
        grant = Grant(access_token or server.new_secret(), refresh_token or server.new_secret(), now, expires)
        self.grants[grant.access_token] = grant
        return grant

    def check(self, access_token: str) -> None:
        grant = self.grants.get(access_token)
        if grant is None or grant.expires <= self._server.clock():
            raise token_expired()

    def get_init_token(self, form: Mapping[str, str]) -> Json:
        code = form.get("code", "")
        check_that("grant_type", form.get("grant_type") == "authorization_code")
        check_that("code", len(code) == 6 and code.isascii() and code.isalnum())
        if self._server.behaviour.init_token_revokes:
            self.grants.clear()
        return self._reply(self.issue())

    def refresh_token(self, form: Mapping[str, str]) -> Json:
        check_that("grant_type", form.get("grant_type") == "refresh_token")
        check_that("scope", form.get("scope") == "all")
        policy, now = self._server.behaviour.refresh, self._server.clock()
        if policy == "refused":
            raise Refusal(150, "服务商应用禁止刷新access_token,需商户重新授权")
        grant = next((g for g in self.grants.values() if g.refresh_token == form.get("refresh_token")), None)
        if grant is None or grant.expires <= now:
            raise token_expired()
        if now < (grant.expires - _DAY / 2 if policy == "last_12_hours" else grant.issued + 15 * _DAY):
            return self._reply(grant)
        del self.grants[grant.access_token]
        kept = (grant.access_token, grant.refresh_token) if policy == "same_values" else ()
        return self._reply(self.issue(*kept))

    def _reply(self, grant: Grant) -> Json:
        tokens = {"access_token": grant.access_token, "refresh_token": grant.refresh_token}
        return {"data": tokens | {"expires_in": round(grant.expires - self._server.clock()), "scope": "all"}}
