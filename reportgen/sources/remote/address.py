"""A connection URL, with its credentials held apart so that no driver's message can quote them."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

# People paste passwords unescaped, so one runs to the last @ that is not in an option's value.
_URL = re.compile(
    r"(?P<scheme>\w+)(?:\+\w+)?://(?:(?P<user>[^:/?]*)(?::(?P<password>(?:(?!/[^/?@]*\?\w+=).)*))?@)?"
    r"(?P<server>[^/?@]*)(?:/(?P<path>[^?@]*))?(?:\?(?P<options>.*))?",
    re.DOTALL,
)
_SERVER = re.compile(r"(\[[\w:.%]+\]|[\w.%-]*)(:\d{1,5})?")


@dataclass(frozen=True)
class Address:
    scheme: str
    server: str  # a host and port, or several with commas
    path: str
    user: str
    password: str = field(repr=False)
    options: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        found = _URL.fullmatch(url.strip())
        if not found or not all(map(_SERVER.fullmatch, found["server"].split(","))):
            raise ValueError("expected a URL such as postgresql://USER:PASSWORD@HOST:5432/DATABASE")
        pairs = (option.partition("=") for option in (found["options"] or "").split("&") if option)
        options = {unquote(key): unquote(value) for key, _, value in pairs}
        user = options.pop("user", unquote(found["user"] or ""))
        password = options.pop("password", unquote(found["password"] or ""))
        return cls(found["scheme"].lower(), found["server"], unquote(found["path"] or ""), user, password, options)

    def scrubbed(self, message: str) -> str:
        secrets = [self.password, *(value for key, value in self.options.items() if re.search("password|token", key))]
        for secret in filter(None, secrets):
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
        return message
