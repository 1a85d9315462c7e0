"""Holds a reply's bytes against botocore's model, since botocore's own parsers pass over what they do not know."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from io import BufferedReader, BytesIO
from typing import Any
from xml.etree import ElementTree

from botocore.parsers import RpcV2CBORParser

SCALARS = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "long": (int,),
    "float": (int, float),
    "double": (int, float),
    "timestamp": (int, float, datetime),
}


def audit(operation: Any, protocol: str, body: bytes) -> list[str]:
    """Every way in which a reply departs from the model of its operation."""
    shape = operation.output_shape
    if protocol in ("query", "ec2"):
        value = read_xml(operation, protocol, body)
    elif protocol in ("json", "rest-json"):
        value = json.loads(body)
    else:
        value = RpcV2CBORParser().parse_data_item(BufferedReader(BytesIO(body)))
    if shape is None:
        return [f"{operation.name} has no output"] if value else []
    return list(departures(shape, value, operation.name))


def departures(shape: Any, value: Any, path: str) -> Iterator[str]:
    kind = shape.type_name
    if type(value) not in SCALARS.get(kind, (list,) if kind == "list" else (dict,)):
        yield f"{path} is {value!r}, which is no {kind}"
    elif kind == "structure":
        yield from (f"{path} lacks {name}" for name in shape.required_members if name not in value)
        for name, item in value.items():
            if name in shape.members:
                yield from departures(shape.members[name], item, f"{path}.{name}")
            else:
                yield f"{path} has no member {name}"
    elif kind in ("list", "map"):
        for item in value if kind == "list" else value.values():
            yield from departures(shape.member if kind == "list" else shape.value, item, f"{path}[]")
    elif kind == "string" and shape.enum and value not in shape.enum:
        yield f"{path} cannot be {value}"


def read_xml(operation: Any, protocol: str, body: bytes) -> Any:
    root = ElementTree.fromstring(body)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    assert root.tag == f"{operation.name}Response"
    [request_id] = root.findall("requestId" if protocol == "ec2" else "ResponseMetadata")
    root.remove(request_id)
    shape = operation.output_shape
    if shape is None:
        return [child for child in root if len(child)]
    [content] = [root] if protocol == "ec2" else root.findall(shape.serialization["resultWrapper"])
    return from_element(shape, content)


def from_element(shape: Any, element: ElementTree.Element) -> Any:
    kind, text = shape.type_name, element.text or ""
    if kind == "structure":
        names = {member.serialization.get("name", name): name for name, member in shape.members.items()}
        assert {child.tag for child in element} <= names.keys(), f"an unknown element in {element.tag}"
        return {names[child.tag]: from_element(shape.members[names[child.tag]], child) for child in element}
    if kind == "list":
        assert {child.tag for child in element} <= {shape.member.serialization.get("name", "member")}
        return [from_element(shape.member, child) for child in element]
    if kind == "map":
        return {key.text: from_element(shape.value, value) for key, value in element}
    assert len(element) == 0, f"{element.tag} is no {kind}"
    if kind == "timestamp":
        return datetime.fromisoformat(re.sub("Z$", "+00:00", text))
    return text if kind == "string" else json.loads(text)
