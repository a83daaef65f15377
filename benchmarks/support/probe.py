"""Asks an address again and again until it is interrupted, and prints how long each answer took.

A process of its own, so that the simulators' work is not in the times.
"""

import json
import signal
import sys
import time
from urllib.request import urlopen

PAUSE = 0.01

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
while True:
    began = time.perf_counter()
    with urlopen(sys.argv[1]) as reply:
        reply.read()
    print(json.dumps({"event": "answered", "seconds": time.perf_counter() - began}), file=sys.stderr, flush=True)
    if signal.sigtimedwait([signal.SIGTERM], PAUSE):
        break
