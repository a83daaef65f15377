import pytest

from qsyncd.config.loader import load_config
from qsyncd.errors import ConfigError

GOOD = """
[connections.jushuitan]
kind = "jushuitan"
url = "http://127.0.0.1:1"
app_key = "key"
app_secret = "top-secret"

[connections.kingdee]
kind = "kingdee"
url = "http://127.0.0.1:1/k3cloud/"
acct_id = "1"
username = "张三丰"
app_id = "900001_MadeUpAppIdForQsyncdVectors00001"
app_secret = "top-secret"

[strategies.returns]
recipe = "jushuitan-purchase-return-to-kingdee"
source = "jushuitan"
target = "kingdee"
start = 2026-12-01T00:00:00
"""
ROBOT = '[alerts.on_call]\nkind = "wecom"\nurl = "http://127.0.0.1:1/send?key=top-secret"\n'
MAIL = '[alerts.mail]\nkind = "email"\nhost = "127.0.0.1"\nto = "it@example.com"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **keywords):
        (tmp_path / "config.toml").write_text(text, encoding)
        return load_config(tmp_path / "config.toml", **keywords)

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('timzone = "UTC"' + GOOD, 'timzone: unknown key; did you mean "timezone"?'),
        ('timezone = "Asia/Shanghi"' + GOOD, 'did you mean "Asia/Shanghai"?'),
        ('listen = "8480"' + GOOD, "listen: should be an address and a port"),
        ("retry.max_attempts = 0" + GOOD, "retry.max_attempts: should be greater than 0"),
        (GOOD.replace("app_key", "appkey"), 'connections.jushuitan.appkey: unknown key; did you mean "app_key"?'),
        (GOOD.replace("app_secret", "secret"), 'connections.kingdee.secret: unknown key; did you mean "app_secret"?'),
        (GOOD.replace('kind = "kingdee"', 'kind = "kingde"'), 'connections.kingdee.kind: "kingde" is not a kind'),
        (GOOD.replace("http://", ""), "connections.jushuitan.url: should start with https://"),
        (GOOD.replace("http://", "http://a:top-secret@"), "url: should have no password"),
        (GOOD.replace('"top-secret"', '{ env = "NOT_SET" }'), "the environment variable NOT_SET is not set"),
        (GOOD.replace('"top-secret"', '{ file = "absent" }'), "absent: No such file"),
        (GOOD.replace('"top-secret"', '["top-secret"]'), "app_secret: should be text in quotes"),
        (GOOD.replace("start =", "#"), "strategies.returns.start: is required"),
        (GOOD.replace("2026-12-01T00:00:00", '"soon"'), "start: should be the agreed cut-off"),
        (GOOD.replace("-return-", "-returns-"), 'did you mean "jushuitan-purchase-return-to-kingdee"?'),
        (GOOD.replace('target = "kingdee"', 'target = "erp"'), 'returns.target: there is no connection "erp"'),
        (GOOD.replace('source = "jushuitan"', 'source = "kingdee"'), "the recipe needs a jushuitan connection"),
        (GOOD + 'poll = "every minute"', 'returns.poll: "every minute" is not a crontab'),
        (GOOD + 'depends_on = ["items"]', 'depends_on: there is no strategy "items"'),
        (GOOD + 'on_bad_line = "drop"', "on_bad_line: should be 'hold' or 'split'"),
        (GOOD + "options.price_include_tax = true", 'unknown key; did you mean "prices_include_tax"?'),
        (GOOD + 'options.prices_include_tax = "maybe"', "options.prices_include_tax: should be a valid boolean"),
        (GOOD + 'options.final_status = "done"', "should be one of saved, submitted, approved"),
        (GOOD + 'header.F_X = "{{ dco.remark }}"', 'returns.header.F_X: unknown name "dco"; did you mean "doc"?'),
        (GOOD + 'header.F_X = "{{ 1 if doc | truncat }}"', 'unknown filter "truncat"; did you mean "truncate"?'),
        (GOOD + 'line.F_X = "{{ options.orgs }}"', 'returns.line.F_X: unknown option "orgs"'),
        (GOOD + 'line.F_X = "{{ line. }}"', "returns.line.F_X: expected name or number"),
        (GOOD + 'write.entry = "x\' or 1=1"', "returns.write.entry:"),
        (GOOD + 'number = ""', "returns.number: is required"),
        (GOOD + "header.a" + ".a" * 40 + " = 1", "more than 10 deep"),
        (GOOD + "start = 1", "is not valid TOML: Cannot overwrite a value (at end of document)"),
        (GOOD + 'depends_on = ["returns"]', "depends_on: makes a cycle (returns -> returns)"),
        (GOOD + ROBOT.replace("wecom", "wechat"), 'on_call.kind: "wechat" is not a kind of channel; did you mean "wec'),
        (GOOD + ROBOT.replace("http://", ""), "alerts.on_call.url: should be the whole address"),
        (GOOD + ROBOT.replace(":1/", ":top-secret/"), "alerts.on_call.url: should be the whole address"),
        (GOOD + ROBOT + 'secret = "top-secret"', "alerts.on_call.secret: unknown key"),
        (GOOD + ROBOT + 'strategies = "return"', 'there is no strategy "return"; did you mean "returns"?'),
        (GOOD + ROBOT + 'rules = ["died"]', "alerts.on_call.rules.0: should be 'dead', "),
        (GOOD + MAIL, "alerts.mail: needs the sender's address"),
        (GOOD + MAIL + 'password = "top-secret"', "alerts.mail: needs both user and password"),
        (GOOD + MAIL + 'from = "a@example.com\\nBcc: b@example.com"', "alerts.mail.from: should be one bare address"),
        (GOOD + "alerts.failure_rate = 20", "returns.alerts.failure_rate: should be between 0 and 1, as in 0.2"),
        (GOOD + "alerts.empty_run = 3", 'returns.alerts.empty_run: unknown key; did you mean "empty_runs"?'),
        ('backup.folder = "state/backups"' + GOOD, "backup.folder: should be outside state_dir"),
        ("keep_days = 7" + GOOD, "keep_days: should be greater than or equal to 62"),
        ("", "connections: there are none"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_mistake_is_named_and_no_secret_is(load, text, message):
    with pytest.raises(ConfigError) as error:
        load(text)
    assert message in str(error.value)
    assert "config.toml" in str(error.value)
    assert "top-secret" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_file_saved_by_notepad_reads_the_same(load, encoding):
    assert load(GOOD.replace("\n", "\r\n"), encoding).connections["kingdee"].username == "张三丰"


@pytest.mark.parametrize("start", ["2026-12-01", '"2026-12-01 00:00"', "2026-11-30T16:00:00Z"])
def test_start_is_in_the_configured_zone(load, start):
    config = load(GOOD.replace("2026-12-01T00:00:00", start))
    assert config.strategies["returns"].profile.start == 1796054400


@pytest.mark.parametrize("written", ['{ env = "THE_SECRET" }', '{ file = "secret" }', '{ credential = "secret" }'])
def test_a_secret_can_be_kept_elsewhere(load, tmp_path, monkeypatch, written):
    text = GOOD.replace('"top-secret"', written)
    assert load(text, secrets=False).strategies
    (tmp_path / "secret").write_text("007\n")
    monkeypatch.setenv("THE_SECRET", "007")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert load(text).connections["kingdee"].secrets() == ["007"]


@pytest.mark.parametrize("secret", ["1e5", "123", "null", '["x"]'])
def test_the_environment_sets_a_connections_key(load, monkeypatch, secret):
    monkeypatch.setenv("QSYNCD_CONNECTIONS__KINGDEE__APP_SECRET", secret)
    assert load(GOOD).connections["kingdee"].secrets() == [secret]


def test_a_robots_address_is_a_secret_that_the_environment_can_give(load, monkeypatch):
    text = GOOD + ROBOT.partition("url")[0]
    assert load(text, secrets=False).channels
    monkeypatch.setenv("QSYNCD_ALERTS__ON_CALL__URL", "http://127.0.0.1:1/top-secret")
    channel = load(text).channels["on_call"]
    assert channel.url.get_secret_value().endswith("top-secret")
    assert "top-secret" not in repr(channel)


def test_a_recipe_file_extends_a_built_in_one_and_overrides_keep_their_place(load, tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "jushuitan-purchase-return-to-kingdee"\nheader.F_A = "a"\n')
    text = GOOD.replace("jushuitan-purchase-return-to-kingdee", "mine.toml") + 'header."FSTOCKORGID.FNUMBER" = "9"'
    header = load(text).strategies["returns"].recipe.header
    assert list(header.items())[1] == ("FStockOrgId", {"FNumber": "9"})
    assert list(header)[-1] == "F_A"


def test_reconcile_is_nightly_unless_it_is_turned_off(load):
    assert load(GOOD).strategies["returns"].reconcile.crontabs == ("30 2 * * *",)
    assert load(GOOD + 'reconcile = ""').strategies["returns"].reconcile is None


def test_a_mistake_in_a_recipe_file_is_reported_with_that_file(load, tmp_path):
    (tmp_path / "base.toml").write_text('extends = "jushuitan-purchase-return-to-kingdee"\nline.F_A = "{{ lien.qty }}"')
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\nline.F_B = "b"')
    with pytest.raises(ConfigError, match=r'base\.toml: line\.F_A: unknown name "lien"; did you mean "line"'):
        load(GOOD.replace("jushuitan-purchase-return-to-kingdee", "mine.toml"))


def test_a_field_that_a_kingdee_source_does_not_read_is_a_mistake(load):
    text = GOOD + '[strategies.back]\nrecipe = "kingdee-sales-return-to-jushuitan"\nsource = "kingdee"\n'
    text += 'target = "jushuitan"\nstart = 2026-12-01\nheader.drp_co_name = "{{ doc.costumer }}"'
    with pytest.raises(
        ConfigError, match=r'back\.header\.drp_co_name: unknown doc field "costumer"; did you mean "cus'
    ):
        load(text)
