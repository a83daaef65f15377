"""qsyncd users …"""

from qsyncd.cli.invocation import group

app = group("Say who may sign in to the console.")
