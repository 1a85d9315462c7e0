import os
from collections.abc import Iterator
from unittest.mock import patch

import pytest

pytest.register_assert_rewrite("harness", "audit", "stacks", "tour")

from harness import ENVIRONMENT, Server, serving  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def environment() -> Iterator[None]:
    with patch.dict(os.environ, ENVIRONMENT, clear=True):
        yield


@pytest.fixture
def server() -> Iterator[Server]:
    """An empty account with a stopped clock."""
    with serving("--speed", "0") as server:
        yield server
