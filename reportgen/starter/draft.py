"""A pipeline's settings as they will be written, each with the reason for it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Draft:
    name: str
    source: dict[str, str]
    filenames: list[str] = field(default_factory=list)  # `filename` patterns that every file's name fits
    if_alike: list["Draft"] = field(default_factory=list)  # its files one by one, should their columns differ
    place: str = ""  # its folders, for where its name alone is not enough
    doubtful: bool = False  # found in a folder, under a suffix that is often not data
    settings: dict[str, Any] = field(default_factory=dict)  # beside `source`
    reasons: dict[str, str] = field(default_factory=dict)  # by key, including keys that are left unset
    guesses: list[str] = field(default_factory=list)  # what the user must confirm

    def set(self, key: str, value: object, reason: str) -> None:
        self.settings[key], self.reasons[key] = value, reason


def name_from(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text).strip("_").lower()


def unique(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(each for each in numbered if each not in taken)
