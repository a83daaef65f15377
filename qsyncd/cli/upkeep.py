"""qsyncd backup, and qsyncd alerts …"""

from qsyncd.cli.invocation import group

app = group("")
