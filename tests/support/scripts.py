"""Ready-made `intercept` hooks."""

import itertools


def on(operations, fault, times=1, when=lambda call: True):
    """Answer the first `times` matching calls with `fault`, or all of them if `times` is None.

    `fault` may be a function, which is called for its effect and may return a fault.
    """
    seen = itertools.count()

    def intercept(call):
        if call.operation in operations.split() and when(call) and (times is None or next(seen) < times):
            return fault() if callable(fault) else fault
        return None

    return intercept


def named(simulator, operations):
    return [call for call in simulator.calls if call.operation in operations.split()]
