"""Headless Chromium, driven over a pipe by the DevTools protocol."""

import base64
import json
import os
import select
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # Chromium has no sandbox for root, and refuses to start unless it is told so.
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
PATIENCE_S = 120


class Browser:
    """One tab. `events` are those since the last `open`."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.requests, self.replies = process.stdin, process.stdout
        self.unread = b""
        self.calls = 0
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Network", "Runtime", "Log"]:
            self.call(f"{domain}.enable")

    def call(self, method: str, **params: Any) -> Any:
        self.calls += 1
        self.requests.write(json.dumps({"id": self.calls, "method": method, "params": params} | self.session).encode())
        self.requests.write(b"\0")
        self.requests.flush()
        while (message := self.read()).get("id") != self.calls:
            self.events.append(message)
        assert "error" not in message, (method, message)
        return message["result"]

    def read(self) -> Any:
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], PATIENCE_S)[0], "Chromium does not answer"
            more = os.read(self.replies.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def open(self, page: Path, width: int = 1280, height: int = 2000, dark: bool = False, scale: float = 1) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.events.clear()
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.read())

    def seen(self, *methods: str) -> list[Any]:
        return [event["params"] for event in self.events if event.get("method") in methods]

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def query(self, selector: str, expression: str) -> Any:
        """Evaluates `expression` with the first match as `it`, once the page has been drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return self.evaluate(f"(it => {expression})(document.querySelector({json.dumps(selector)}))")

    def text(self, selector: str = "body") -> str:
        return str(self.query(selector, "it.innerText"))

    def point(self, selector: str, across: float = 0.5, down: float = 0.5) -> dict[str, float]:
        box = self.query(selector, "(it.scrollIntoView({block: 'nearest'}), it.getBoundingClientRect().toJSON())")
        return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}

    def mouse(self, action: str, point: dict[str, float]) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", button="left", clickCount=1, **point)

    def click(self, selector: str, across: float = 0.5, down: float = 0.5) -> None:
        point = self.point(selector, across, down)
        self.mouse("Pressed", point)
        self.mouse("Released", point)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def picture(self) -> bytes:
        self.text()
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextmanager
def browsing(chromium: str) -> Iterator[Browser]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # It reads from descriptor 3 and writes to 4.
        command = f"exec {shlex.join([chromium, *FLAGS, f'--user-data-dir={home}'])} 3<&0 4>&1 >/dev/null 2>&1"
        environment = {"PATH": os.environ["PATH"], "HOME": home}
        pipe = subprocess.PIPE
        with subprocess.Popen(["sh", "-c", command], stdin=pipe, stdout=pipe, env=environment) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()
