"""Files as people save them."""

import tomllib
from importlib.resources.abc import Traversable

from charset_normalizer import from_bytes

from qsyncd.codec import Json, to_decimal
from qsyncd.errors import ConfigError


def decode_text(content: bytes) -> str:
    # Left to try every code page, the library misreads most small GBK files.
    best = from_bytes(content, cp_isolation=["utf_8", "gb18030", "utf_16"], threshold=1.0).best()
    if best is None:
        raise ValueError("it is not UTF-8, GBK or UTF-16 text; save it as UTF-8")
    return str(best)


def read_toml(path: Traversable) -> Json:
    try:
        return tomllib.loads(decode_text(path.read_bytes()), parse_float=to_decimal)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except RecursionError:
        raise ConfigError(f"{path} nests its values too deeply") from None
    except ValueError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
