"""Wheels of a fixed version, which the generators read as zip files."""

import hashlib
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    month: str  # of its data or, where that is not stated, of its release
    sha256: str

    def open(self, cache: Path) -> zipfile.ZipFile:
        pattern = f"{self.name.replace('-', '_')}-{self.version}-*.whl"
        if not any(cache.glob(pattern)):
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
            subprocess.run([*pip, "--dest", str(cache), f"{self.name}=={self.version}"], check=True)
        path = next(cache.glob(pattern))
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        if digest != self.sha256:
            sys.exit(f"{path} has SHA-256 {digest}, not {self.sha256}; delete it and run again")
        return zipfile.ZipFile(path)
