"""Comparing the live source with the live target.

`procedure` reads the source and has `books` or `mirror` examine each document. `report` adds up what they
find, and `nightly` runs it all on a schedule and mends what it can.
"""
