#!/usr/bin/env python3
"""Generate crates/wire/shapes from botocore's API models, for the operations in crates/wire/operations."""

import argparse
import gzip
import json
import zipfile
from pathlib import Path
from typing import Any

from pinned import Wheel

ROOT = Path(__file__).resolve().parent.parent
BOTOCORE = Wheel("botocore", "1.45.8", "2026-12", "5f17347946d1d13293c2ffba1b8c3ea614adf7a1e55f15190db1325527f05464")
SCALARS = {"long": "integer", "float": "double"}
# A longer list of values, such as that of the instance types, grows with every release of AWS's.
LONGEST_ENUM = 60

Json = dict[str, Any]


def read_model(wheel: zipfile.ZipFile, service: str) -> Json:
    versions = [name for name in wheel.namelist() if name.startswith(f"botocore/data/{service}/")]
    newest = max(name for name in versions if name.endswith("/service-2.json.gz"))
    model: Json = json.loads(gzip.decompress(wheel.read(newest)))
    return model


class Shapes:
    """The shapes that some operations reach, with scalars under the name of their kind."""

    def __init__(self, model: Json) -> None:
        self.model = model
        self.kept: Json = {}

    def keep(self, name: str) -> str:
        shape = self.model["shapes"][name]
        is_enum = 0 < len(shape.get("enum", [])) <= LONGEST_ENUM
        if shape.get("document") or not (is_enum or shape["type"] in ("structure", "list", "map")):
            kind: str = "document" if shape.get("document") else SCALARS.get(shape["type"], shape["type"])
            self.kept[kind] = kind
            return kind
        if name not in self.kept:
            self.kept[name] = None  # A shape may contain itself.
            self.kept[name] = {"enum": shape["enum"]} if is_enum else self.container(shape)
        return name

    def container(self, shape: Json) -> Json:
        if shape["type"] == "map":
            return {"map": self.keep(shape["value"]["shape"])}
        if shape["type"] == "list":
            item = shape["member"]
            return {"list": {"item": self.keep(item["shape"]), "tag": item.get("locationName", "member")}}
        required = shape.get("required", [])
        return {"structure": [self.member(name, member, name in required) for name, member in shape["members"].items()]}

    def member(self, name: str, member: Json, is_required: bool) -> Json:
        kept: Json = {"name": name, "shape": self.keep(member["shape"])}
        key = tag = member.get("locationName", name)
        if self.model["metadata"]["protocol"] == "ec2":
            key = member.get("queryName", tag[0].upper() + tag[1:])
        kept |= {field: value for field, value in (("tag", tag), ("key", key)) if value != name}
        # Clients fill in a token that is left out.
        return kept | ({"required": True} if is_required and not member.get("idempotencyToken") else {})

    def operation(self, name: str) -> Json:
        operation = self.model["operations"][name]
        sides: Json = {side: self.keep(operation[side]["shape"]) for side in ("input", "output") if side in operation}
        is_rest = self.model["metadata"]["protocol"] == "rest-json"
        return sides | ({"route": [operation["http"]["method"], operation["http"]["requestUri"]]} if is_rest else {})


def errors(model: Json, operations: list[str]) -> Json:
    found = {}
    for name in {
        error["shape"] for operation in operations for error in model["operations"][operation].get("errors", [])
    }:
        shape = model["shapes"][name]
        error = shape.get("error", {})
        found[error.get("code", name)] = {
            "shape": name,
            "status": error.get("httpStatusCode", 500 if shape.get("fault") else 400),
        }
    return found


def render(model: Json, operations: list[str]) -> str:
    """JSON with a line for each entry, so that a change of model reads well as a diff."""

    def line(key: str, value: object) -> str:
        return f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"

    def table(key: str, entries: Json) -> str:
        return f'"{key}":{{\n' + ",\n".join(line(name, entries[name]) for name in sorted(entries)) + "\n}"

    shapes = Shapes(model)
    parts = [
        line("namespace", model["metadata"].get("xmlNamespace", "")),
        table("operations", {name: shapes.operation(name) for name in operations}),
        table("errors", errors(model, operations)),
        table("shapes", shapes.kept),
    ]
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheels", type=Path, default=ROOT / "target/wheels", help="where the wheel is kept")
    wheel = BOTOCORE.open(parser.parse_args().wheels)
    for listing in sorted((ROOT / "crates/wire/operations").glob("*.txt")):
        text = render(read_model(wheel, listing.stem), listing.read_text().split())
        output = ROOT / "crates/wire/shapes" / f"{listing.stem}.json"
        if not output.exists() or output.read_text() != text:
            output.write_text(text)


if __name__ == "__main__":
    main()
