#!/usr/bin/env python3
"""Prints the licences of the crates that are built into plimsoll on this platform, each text once."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PREFIXES = ("license", "licence", "copying", "copyright", "notice", "unlicense")
RULE = "=" * 100

Package = dict[str, Any]


def output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked() -> list[Package]:
    """Third-party crates only, without those that only build or test."""
    tree = output("cargo", "tree", "--locked", "-p", "plimsoll", "-e", "normal,no-proc-macro", "--prefix", "none")
    wanted = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = output("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", host))
    return [it for it in metadata["packages"] if it["source"] and (it["name"], f"v{it['version']}") in wanted]


def texts(package: Package) -> list[str]:
    """Its licence files, those of code that it carries included."""
    files = Path(package["manifest_path"]).parent.rglob("*")
    named = [it for it in files if it.is_file() and it.suffix != ".rs" and it.name.lower().startswith(PREFIXES)]
    found = [it.read_text(encoding="utf-8", errors="replace").strip() for it in sorted(named)]
    authors = ", ".join(package["authors"]) or "its authors"
    return found or [f"The crate has no licence file. Its manifest gives {package['license']}, by {authors}."]


def main() -> None:
    users: dict[str, list[str]] = defaultdict(list)
    for package in linked():
        for text in dict.fromkeys(texts(package)):
            users[text].append(f"{package['name']} {package['version']} ({package['license']})")
    sections = ["plimsoll contains the Rust standard library (MIT OR Apache-2.0), and the crates below."]
    sections += ["\n".join([RULE, *names, RULE, "", text]) for text, names in users.items()]
    sys.stdout.buffer.write(("\n\n".join(sections) + "\n").encode())


if __name__ == "__main__":
    main()
