"""Servers on loopback, and the environment that keeps every client to them."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NoReturn

import boto3
import pytest
from botocore.config import Config

ROOT = Path(__file__).resolve().parents[2]
PLIMSOLL = Path(os.environ.get("PLIMSOLL", ROOT / "target/debug/plimsoll")).resolve()
CLIENTS = Path(os.environ.get("PLIMSOLL_CLIENTS", ROOT / "target/clients")).resolve()

# A client gets these and an endpoint, and none of the user's profiles, proxies or other endpoints.
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "CHECKPOINT_DISABLE": "1",
}
NO_RETRIES = Config(retries={"total_max_attempts": 1})
IS_CI = os.environ.get("CI") == "true"


def skip(reason: str) -> NoReturn:
    if IS_CI:
        pytest.fail(reason)
    pytest.skip(reason)


def need(path: Path) -> Path:
    if not path.exists():
        skip(f"{path} is absent")
    return path


def run(command: Sequence[str | Path], environment: dict[str, str], folder: Path = ROOT) -> str:
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done.stdout


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


class Server:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.environment = ENVIRONMENT | {"AWS_ENDPOINT_URL": self.url}
        self.client = cache(partial(boto3.client, endpoint_url=self.url, config=NO_RETRIES))

    def route(self, path: str, **body: Any) -> Any:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=300)
        connection.request("POST" if body else "GET", f"/_plimsoll/{path}", json.dumps(body) if body else None)
        reply = connection.getresponse()
        text = reply.read()
        connection.close()
        assert reply.status == 200, text
        return json.loads(text)

    def advance(self, seconds: int) -> None:
        self.route("clock", advance_s=seconds)

    def now(self) -> datetime:
        return datetime.fromisoformat(self.route("clock")["time"].replace("Z", "+00:00"))


@contextmanager
def serving(*arguments: str | Path) -> Iterator[Server]:
    command = [PLIMSOLL, "serve", "--port", "0", "--format", "json", *arguments]
    with running(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield Server(json.loads(process.stdout.readline())["port"])


@contextmanager
def emulating(folder: Path, **environment: str) -> Iterator[str]:
    """Starts moto, and gives its URL."""
    log = folder / "moto.log"
    command = [str(need(CLIENTS / "py/bin/moto_server")), "-H", "127.0.0.1", "-p", "0"]
    address = re.compile(r"Running on (http://127\.0\.0\.1:\d+)\s")
    with log.open("w") as output, running(command, env=ENVIRONMENT | environment, stdout=output, stderr=output):
        eventually(lambda: address.search(log.read_text()))
        yield address.findall(log.read_text())[0]
