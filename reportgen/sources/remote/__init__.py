"""Tables that another engine holds and measures. Only a source with a `connection` loads this package."""

import importlib
from typing import TYPE_CHECKING

from reportgen.config.values import Secret
from reportgen.errors import CannotCheck, UsageError
from reportgen.sources.engine import Session
from reportgen.sources.remote.address import Address

if TYPE_CHECKING:
    from reportgen.sources.remote.link import Link

# A URL's scheme, and the module of this package that serves it. The extra to install has the module's name.
ENGINES = {"postgresql": "postgresql", "postgres": "postgresql", "trino": "trino"}


def connect(name: str, url: Secret, session: Session) -> "Link":
    """The server is first reached by the first query."""
    try:
        address = Address.parse(url.reveal())
    except (UsageError, ValueError) as error:
        raise CannotCheck(f"connection {name}: {error}") from None
    if address.scheme not in ENGINES:
        raise CannotCheck(f"connection {name}: its URL must start with postgresql:// or trino://")
    engine = ENGINES[address.scheme]
    try:
        module = importlib.import_module(f"{__name__}.{engine}")
    except ImportError as error:
        raise CannotCheck(f"connection {name} needs reportgen's `{engine}` extra to be installed") from error
    link: Link = module.LINK(name, address, session)
    return link
