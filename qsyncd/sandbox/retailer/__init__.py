"""A small homeware retailer that trades in all three simulated systems."""

from qsyncd.sandbox.retailer.trading import Retailer

__all__ = ["Retailer"]
