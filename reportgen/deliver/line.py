"""One entry's turn at sending: its time limit, its retries, and the secrets that it has read."""

import base64
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, unquote

from reportgen.config.values import Secret
from reportgen.errors import ReportgenError

T = TypeVar("T")
CALL_SECONDS = 30.0
PAUSES = (1.0, 2.0, 4.0)  # before each retry
SHORTEST_KEY = 8  # a shorter part of an address is a word such as "hooks"


class Failed(ReportgenError):
    """A delivery did not go through."""


class Busy(Failed):
    """A failure that may pass, after which it is safe to try again. `wait` is what the service asked for."""

    def __init__(self, why: str, wait: float = 0) -> None:
        super().__init__(why)
        self.wait = wait


class Line:
    def __init__(self, seconds: float, folder: Path, ca_file: Path | None = None) -> None:
        self.folder = folder  # that relative paths start from
        self._ca_file = ca_file
        self.deadline = time.monotonic() + seconds
        self._secrets: set[str] = set()

    @property
    def ca_file(self) -> Path | None:
        if self._ca_file and not self._ca_file.is_file():
            raise Failed(f"ca_file: there is no file {self._ca_file}")
        return self._ca_file

    @property
    def timeout(self) -> float:
        """For the next call. Once the entry's time is up, no call starts."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise Failed("its time limit ran out")
        return min(CALL_SECONDS, left)

    def retrying(self, attempt: Callable[[], T]) -> T:
        for pause in PAUSES:
            try:
                return attempt()
            except Busy as busy:
                wait = max(pause, busy.wait)
                if time.monotonic() + wait >= self.deadline:
                    raise Failed(f"{busy}; waiting {wait:,.0f} s to try again would pass its time limit") from None
                time.sleep(wait)
        try:
            return attempt()
        except Busy as busy:
            raise Failed(f"{busy} (tried {len(PAUSES) + 1} times)") from None

    def reveal(self, secret: Secret) -> str:
        value = secret.reveal().strip()  # a variable filled from a file ends in a line break
        if not value:
            raise Failed(f"{secret.template or 'a secret'} is empty")  # so the template holds nothing but variables
        # A server may quote only a part: the path of an address, or the token after "Bearer".
        parts = re.split(r"[/?&=@:\s]", re.sub(r"^\w+://[^/@]*/", "", value))
        for each in (value, *(part for part in parts if len(part) >= SHORTEST_KEY)):
            self._secrets |= {each, quote(each, safe=""), unquote(each)}
        return value

    def basic(self, username: str, password: str) -> str:
        """The value of an Authorization header."""
        encoded = base64.b64encode(f"{username}:{password}".encode()).decode()
        self._secrets.add(encoded)
        return f"Basic {encoded}"

    def masked(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    def excerpt(self, reply: str) -> str:
        """Masked before it is cut, since half a secret would no longer be recognised."""
        text = " ".join(self.masked(reply).split())
        return text if len(text) <= 300 else f"{text[:300]}…"
