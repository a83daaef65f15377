"""Delivery to a system of record, exactly once.

`plan` says what the target should hold, `judge` compares that with the ledger and with what the target
reports, and `procedure` makes the calls in batches until every document has a verdict.
"""
