import os

import pytest

from adjplug.r import session


@pytest.fixture(scope="session")
def r():
    """Evaluates R code. Without R these tests are skipped, except in CI, where they fail."""
    try:
        session.function("ask_package")
    except ImportError:
        if os.environ.get("CI"):
            raise
        pytest.skip("R or rpy2 is not installed")
    from rpy2.rinterface import evalr

    return evalr
