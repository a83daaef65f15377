"""What the demo says once it is running."""

import sys
from pathlib import Path

from qsyncd.cli.terminal import say


def demo_banner(config: Path, health_url: str, console_url: str) -> None:
    say("\nqsyncd is running against simulated vendors, and new documents keep arriving. Ctrl-C stops it.", "bold")
    say("This link opens the console, signed in. A few problems wait there to be mended:")
    say(f"  {console_url}\n", "bold cyan")
    say("In another terminal, try:")
    for command in ("status", "documents list --limit 20"):
        say(f"  {Path(sys.executable).with_name('qsyncd')} --config {config} {command}")
    say(f"  curl {health_url}\n")
