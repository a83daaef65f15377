"""A simulated Wangdiantong, enterprise edition: the stock-in query, through Qimen and directly."""

from qsyncd.sandbox.wangdiantong.behaviour import Behaviour, Limits
from qsyncd.sandbox.wangdiantong.screens import Wangdiantong

__all__ = ["Behaviour", "Limits", "Wangdiantong"]
