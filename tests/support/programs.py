import os
import shutil

import pytest


def program(name, package):
    """Its path. Where it is missing the test is skipped, except in CI."""
    if path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return path
    missing = f"{name} is not installed (Debian: {package})"
    return pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
