"""Every signing vector, against the connectors."""

import json
from pathlib import Path

import pytest

from qsyncd.connectors.jushuitan.client import sign
from qsyncd.connectors.kingdee import signing, spec
from qsyncd.connectors.wangdiantong.signing import sign_direct, sign_qimen
from qsyncd.errors import ConfigError
from qsyncd.validation import validate

KINGDEE, JUSHUITAN, WANGDIANTONG = (
    json.loads((Path(__file__).parents[1] / "vectors" / f"{name}.json").read_text("utf-8"))
    for name in ("kingdee", "jushuitan", "wangdiantong")
)


def each(vectors):
    return pytest.mark.parametrize("vector", vectors, ids=lambda vector: vector["name"])


@each([vector for vector in KINGDEE["signed_headers"]["vectors"] if vector["intermediate"]["client_secret"]])
def test_kingdee_headers(vector):
    given = vector["input"]
    assert vector["headers"] == signing.signed_headers(
        url=vector["intermediate"]["url"],
        app_id=given["app_id"],
        app_secret=given["app_secret"],
        app_data="{acct_id},{user_name},{lcid},{org_num}".format_map(given),
        timestamp=given["timestamp"],
    )


@each([vector for vector in KINGDEE["signed_headers"]["vectors"] if not vector["intermediate"]["client_secret"]])
def test_kingdee_app_ids_on_which_the_sdks_disagree_are_refused(vector):
    given = vector["input"]
    table = {"kind": "kingdee", "url": given["base_url"], "username": given["user_name"]}
    with pytest.raises(ConfigError, match="app_id should be"):
        validate(spec.Settings, table | {key: given[key] for key in ("acct_id", "app_id", "app_secret")}, "kingdee")


@each(KINGDEE["login_by_sign"]["vectors"])
@pytest.mark.parametrize("algorithm", ["sha256", "sha1"])
def test_kingdee_login(vector, algorithm):
    given = {key: vector["input"][key] for key in ("acct_id", "app_id", "app_secret", "timestamp")}
    signature = signing.login_signature(**given, username=vector["input"]["user_name"], algorithm=algorithm)
    assert signature == vector[algorithm]


@each(JUSHUITAN["vectors"])
def test_jushuitan(vector):
    assert sign(JUSHUITAN["app_secret"], vector["params"]) == vector["sign"]


@each(WANGDIANTONG["qimen"])
def test_wangdiantong_through_qimen(vector):
    assert sign_qimen(vector["app_secret"], vector["query"] | vector["body"]) == vector["sign"]


@each(WANGDIANTONG["enterprise_direct"])
def test_wangdiantong_direct(vector):
    assert sign_direct(vector["appsecret"], vector["params"]) == vector["sign"]


@each(WANGDIANTONG["flagship_direct"])
def test_wangdiantong_flagship_is_the_qimen_digest_over_the_body(vector):
    parameters = vector["query"] | {"body": vector["body"]}
    assert sign_qimen(vector["appsecret"].partition(":")[0], parameters).lower() == vector["sign"]
