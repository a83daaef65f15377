"""A simulated Jushuitan open platform, version 2."""

from qsyncd.sandbox.jushuitan.behaviour import Behaviour, Limits
from qsyncd.sandbox.jushuitan.screens import Jushuitan

__all__ = ["Behaviour", "Jushuitan", "Limits"]
