"""The [console] table."""

from qsyncd.validation import Strict


class Console(Strict):
    pass
