"""The entries under `deliver:`. Each is sent by the module in `deliver/channels/` that its `type` names."""

import operator
import re
from functools import reduce
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from msgspec import Meta, field

from reportgen.config.values import Duration, Secret, Settings, Written


class Url(str, Written):
    pattern = r"(https?://[^\s<>\"|\[\]{}@]+)"
    expected = "an address that starts with https:// and holds no password"

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls(parts[0].rstrip("/"))


class Mention(str, Written):
    pattern = r"@?([UWS][A-Z0-9]{2,20}|here|channel)"
    expected = "a Slack member ID (U…), a user group ID (S…), here or channel"

    @classmethod
    def of(cls, *parts: str) -> Self:
        return cls(parts[0])


class Entry(Settings, frozen=True, kw_only=True, tag_field="type"):
    """The keys that every entry takes."""

    destination: ClassVar[tuple[str, ...]]  # the keys that say where it goes, by which an unnamed entry is known

    name: str | None = None
    domains: tuple[str, ...] = ()
    reliance: Literal["reliable", "dated", "caveat", "unknown", "unreliable"] = "reliable"
    only_changes: bool = False
    link: bool | None = None
    time_limit: Duration = Duration(minutes=2)
    ca_file: str | None = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Email(Entry, frozen=True, tag="email"):
    """A message through an SMTP server, with the full report attached."""

    destination = ("host", "sender")  # not `to`: who has had the report is kept for each address

    host: str
    sender: str = field(name="from")
    to: Annotated[tuple[str, ...], Meta(min_length=1)]
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] | None = None
    username: Secret | None = None
    password: Secret | None = None
    attach: bool = True

    def __post_init__(self) -> None:
        for address in (self.sender, *self.to):
            if not re.search(r"[^\s@]@[^\s@]", address) or not address.isprintable():
                raise ValueError(f"{address!r} is not an email address")
        if bool(self.username) != bool(self.password):
            raise ValueError("`username` and `password` go together")
        if self.password and self.security == "none" and self.host not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError("with `security: none` the password would cross the network unencrypted")


class Slack(Entry, frozen=True, tag="slack"):
    """A Slack channel, by `webhook_url`, or by a bot's `token` and `channel`. `mention` maps owners to Slack IDs."""

    destination = ("webhook_url", "channel")

    webhook_url: Secret | None = None
    token: Secret | None = None
    channel: str | None = None
    mention: dict[str, tuple[Mention, ...]] = field(default_factory=dict)
    api_url: Url = Url("https://slack.com/api")

    def __post_init__(self) -> None:
        if self.webhook_url and (self.token or self.channel):
            raise ValueError("a `webhook_url` has its own channel, and takes no `token` or `channel`")
        if not self.webhook_url and not (self.token and self.channel):
            raise ValueError("needs `webhook_url`, or `token` and `channel` (put a #name in quotes)")


class Teams(Entry, frozen=True, tag="teams"):
    """A Microsoft Teams channel, by a Workflows webhook."""

    destination = ("webhook_url",)

    webhook_url: Secret


class Webhook(Entry, frozen=True, tag="webhook"):
    """The report as JSON, posted to any address."""

    destination = ("url",)

    url: Secret
    headers: dict[str, Secret] = field(default_factory=dict)


class Confluence(Entry, frozen=True, tag="confluence"):
    """A page a day and a latest page in a Confluence space. `edition` is cloud for Atlassian's own hosts."""

    destination = ("url", "space", "title")

    url: Url
    space: str
    token: Secret
    username: Secret | None = None
    edition: Literal["cloud", "datacenter"] | None = None
    parent_id: Annotated[int, Meta(ge=1)] | None = None
    title: str | None = None

    def __post_init__(self) -> None:
        if self.cloud and not self.username:
            raise ValueError("Confluence Cloud needs `username`, the email address of the token's account")

    @property
    def cloud(self) -> bool:
        hosted = re.match(r"https://[^/]+\.atlassian\.(net|com)(/|$)", self.url)
        return self.edition == "cloud" if self.edition else bool(hosted)


class MediaWiki(Entry, frozen=True, tag="mediawiki"):
    """A page a day and a latest page in MediaWiki. `url` is that of its api.php."""

    destination = ("url", "title")

    url: Url
    username: Secret
    password: Secret
    title: str | None = None


class GitWiki(Entry, frozen=True, tag="git_wiki"):
    """A page a day and a latest page in the git repository behind a GitHub, GitLab or Azure DevOps wiki."""

    destination = ("url", "branch", "title")

    url: Secret
    flavor: Literal["github", "gitlab", "azure"] = "github"
    token: Secret | None = None
    branch: str | None = None
    title: str | None = None
    author_email: str = "reportgen@localhost"


class PagerDuty(Entry, frozen=True, tag="pagerduty"):
    """Pages through PagerDuty's Events API v2. The report gives `name` as who was alerted."""

    destination = ("routing_key",)

    routing_key: Secret
    url: Url = Url("https://events.pagerduty.com/v2/enqueue")


if TYPE_CHECKING:
    AnyEntry = Entry
else:
    AnyEntry = reduce(operator.or_, Entry.__subclasses__())
