#!/usr/bin/env python3
"""Remakes docs/report.png. It needs Chromium on the PATH, and looks best with the Inter font installed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests/clients"))

from browser import browsing  # noqa: E402

WIDTH = 1200


def main() -> None:
    plimsoll = [os.environ["PLIMSOLL"]] if "PLIMSOLL" in os.environ else ["cargo", "run", "--locked", "--"]
    with tempfile.TemporaryDirectory() as folder, browsing("chromium") as browser:
        page = Path(folder) / "report.html"
        arguments = ["simulate", "examples/services.yaml", "--html", str(page)]
        subprocess.run([*plimsoll, *arguments], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
        browser.open(page, WIDTH)
        # The picture ends halfway down the lanes.
        lanes = browser.query("#lanes canvas", "it.getBoundingClientRect().toJSON()")
        browser.open(page, WIDTH, round(lanes["y"] + lanes["height"] / 2))
        instance = {"x": lanes["x"] + 0.74 * lanes["width"], "y": lanes["y"] + 0.3 * lanes["height"]}
        browser.mouse("Pressed", instance)
        browser.mouse("Released", instance)
        (ROOT / "docs/report.png").write_bytes(browser.picture())


if __name__ == "__main__":
    main()
