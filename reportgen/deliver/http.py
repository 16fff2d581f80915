"""HTTP calls with bounded retries. No error made here quotes an address, since that is often the credential."""

import logging
from collections.abc import Collection, Mapping
from typing import Any

import msgspec
import requests
import urllib3

from reportgen.deliver.line import Busy, Failed, Line
from reportgen.version import __version__

MAX_REPLY_BYTES = 16 * 2**20
_NOT_TAKEN = (408, 429, 500, 502, 503)


class Reply(msgspec.Struct, frozen=True):
    status: int
    text: str
    wait: float  # from Retry-After

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.text, type=dict)
        except msgspec.DecodeError:
            raise Failed("the reply is not the service's JSON; check the address") from None


class Http:
    """Keeps cookies between calls. Redirects are not followed: they turn a POST into a GET that seems to succeed."""

    def __init__(self, line: Line, headers: Mapping[str, str] | None = None) -> None:
        self._line = line
        self._session = requests.Session()
        self._session.headers.update({"User-Agent": f"reportgen/{__version__}", **(headers or {})})
        if "Authorization" in self._session.headers:
            self._session.auth = lambda request: request  # or ~/.netrc would replace the header

    def post(self, url: str, body: bytes, *, repeatable: bool = False) -> Reply:
        return self.call("POST", url, body, repeatable=repeatable)

    def call(self, method: str, url: str, body: bytes | Mapping[str, str] | None = None, **options: Any) -> Reply:
        return self._line.retrying(lambda: self.once(method, url, body, **options))

    def once(
        self,
        method: str,
        url: str,
        body: bytes | Mapping[str, str] | None = None,
        *,
        query: Mapping[str, str] | None = None,
        repeatable: bool = True,
        expect: Collection[int] = (),
    ) -> Reply:
        """Bytes go as JSON and a mapping as a form. `repeatable` says that doing it twice does no harm."""
        logger = logging.getLogger("urllib3.connectionpool")
        logger.addFilter(self._mask)
        try:
            with self._session.request(
                method,
                url,
                params=query,
                data=body,
                headers={"Content-Type": "application/json; charset=utf-8"} if isinstance(body, bytes) else {},
                timeout=self._line.timeout,
                verify=str(self._line.ca_file or "") or True,
                allow_redirects=False,
                stream=True,
            ) as response:
                text = response.raw.read(MAX_REPLY_BYTES, decode_content=True).decode(errors="replace")
        except ValueError:
            raise Failed("the address or a header is not valid; an address starts with https://") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise _failure(error, repeatable) from None
        finally:
            logger.removeFilter(self._mask)
        reply = Reply(response.status_code, text, _seconds(response.headers.get("Retry-After", "0")))
        if 200 <= reply.status < 300 or reply.status in expect:
            return reply
        if 300 <= reply.status < 400:
            raise Failed(f"HTTP {reply.status}, a redirect; give the address that it leads to")
        why = f"HTTP {reply.status} {self._line.excerpt(text)}".strip()
        if reply.status in _NOT_TAKEN or (repeatable and reply.status == 504):
            raise Busy(why, reply.wait)
        raise Failed(why)

    def _mask(self, record: logging.LogRecord) -> bool:
        """A host program may have turned on urllib3's log, which names each address."""
        record.msg, record.args = self._line.masked(record.getMessage()), ()
        return True


def _seconds(retry_after: str) -> float:
    try:
        return urllib3.Retry().parse_retry_after(retry_after.partition(".")[0])
    except urllib3.exceptions.InvalidHeader:
        return 0


def _failure(error: BaseException, repeatable: bool) -> Failed:
    causes = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    why = getattr(causes[-1], "verify_message", None) or getattr(causes[-1], "strerror", None)
    why = why or ("timed out" if isinstance(causes[-1], TimeoutError) else type(causes[-1]).__name__)
    if isinstance(error, requests.exceptions.SSLError):
        return Failed(f"no secure connection: {why}. For a private authority, set `ca_file`")
    if any(isinstance(cause, urllib3.exceptions.ConnectTimeoutError) for cause in causes):  # a refusal is one too
        return Busy(f"no connection: {why}")
    return Busy(f"no answer: {why}") if repeatable else Failed(f"no answer ({why}), so it may or may not have arrived")
