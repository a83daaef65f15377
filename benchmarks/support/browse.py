"""Signs in to the console, asks for each page in turn, and prints how long each answer took.

A process of its own, so that the simulators' work is not in the times.
"""

import json
import sys
import time
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

address, user, password, rounds, *pages = sys.argv[1:]
browser = build_opener(HTTPCookieProcessor())
browser.open(f"{address}/sign-in", urlencode({"name": user, "password": password}).encode()).close()
times: dict[str, list[float]] = {}
for page in pages * int(rounds):
    began = time.perf_counter()
    with browser.open(address + page) as reply:
        reply.read()
    assert reply.url == address + page, f"{page} led to {reply.url}"
    times.setdefault(page, []).append(time.perf_counter() - began)
print(json.dumps(times))
