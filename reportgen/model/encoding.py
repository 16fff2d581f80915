"""The one spelling of JSON, for all that is printed, served or written for people to read."""

import msgspec


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"
