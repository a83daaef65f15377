"""A simulated Kingdee Cloud Galaxy WebAPI."""

from qsyncd.sandbox.kingdee.behaviour import Behaviour, Limits
from qsyncd.sandbox.kingdee.bill_screens import BillScreens
from qsyncd.sandbox.kingdee.setup_screens import SetupScreens

__all__ = ["Behaviour", "Kingdee", "Limits"]


class Kingdee(SetupScreens, BillScreens):
    """The server, together with what people do in its screens."""
