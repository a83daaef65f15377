"""Simulated Kingdee, Jushuitan and Wangdiantong servers that speak real HTTP on the loopback interface."""

from qsyncd.sandbox import faults
from qsyncd.sandbox.box import Sandbox
from qsyncd.sandbox.clock import CHINA
from qsyncd.sandbox.line import Line
from qsyncd.sandbox.server import Call

__all__ = ["CHINA", "Call", "Line", "Sandbox", "faults"]
