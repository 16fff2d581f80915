"""Email through SMTP: text and HTML, with the full report attached."""

import binascii
import io
import smtplib
import ssl
import textwrap
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from email import policy, utils
from email.message import EmailMessage

from reportgen.config.delivery import Email
from reportgen.deliver import prose
from reportgen.deliver.channel import Channel, Draft, Message
from reportgen.deliver.ledger import digest
from reportgen.deliver.line import Busy, Failed, Line
from reportgen.deliver.outline import Block, Outline, subject
from reportgen.words import count, listed

MAX_HTML_BYTES = 80_000  # once encoded; Gmail clips at about 102 kB
MAX_ATTACHMENT_BYTES = 5_000_000  # many servers refuse a message of 10 MB
_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_POLICY = policy.SMTP.clone(cte_type="7bit")


class Mail(Channel[Email]):
    def owes(self, message: Message) -> bool:
        return bool(self._waiting(message))

    def draft(self, message: Message) -> Draft:
        title, attachment = subject(message), self._attachment(message)
        if attachment:
            closing_words = "The full report is attached."
        else:
            closing_words = "The full report is too large to attach." if self.entry.attach else ""

        def spell(blocks: list[Block]) -> tuple[list[Block], str]:
            blocks = [*blocks, Block("aside", closing_words)] if closing_words else blocks
            return blocks, message.renderer.render(
                "messages/email.html.j2", blocks=blocks, subject=title, prose=prose.xhtml
            )

        blocks, html = Outline(message, 1500).fit_whole(
            spell, lambda spelled: len(binascii.b2a_qp(spelled[1].encode())) * 1.03 <= MAX_HTML_BYTES
        )
        mail = EmailMessage(_POLICY)
        mail["Subject"] = title
        mail["From"] = _header((self.entry.sender,))
        mail["To"] = _header(self.entry.to)
        mail["Date"] = utils.formatdate(usegmt=True)
        domain = _addresses((self.entry.sender,))[0].rpartition("@")[2]
        mail["Message-ID"] = f"<{digest([message.id, message.report.as_of, self.entry.to])}.reportgen@{domain}>"
        mail["Auto-Submitted"] = "auto-generated"
        mail["X-Auto-Response-Suppress"] = "OOF, AutoReply"
        mail.set_content("\n".join(line for block in blocks for line in (*_lines(block), "")), cte="quoted-printable")
        mail.add_alternative(html, subtype="html", cte="quoted-printable")
        if attachment:
            name, content = attachment
            if name.endswith(".zip"):
                mail.add_attachment(content, "application", "zip", filename=name)
            else:
                mail.add_attachment(content, "text", "html", filename=name, params={"charset": "utf-8"})
        return {
            "message.eml": mail.as_bytes(policy=_POLICY.clone(utf8=self._international)),
            "body.html": html.encode(),
            "recipients.txt": "".join(f"{address}\n" for address in self._waiting(message)).encode(),
        }

    def send(self, message: Message, draft: Draft, line: Line) -> None:
        entry = self.entry
        login = (
            (line.reveal(entry.username), line.reveal(entry.password)) if entry.username and entry.password else None
        )
        waiting, refused = self._waiting(message), dict[str, tuple[int, bytes]]()

        def attempt() -> None:
            turned_down = self._submit(draft["message.eml"], waiting, login, line)
            for address in waiting:
                if address not in turned_down:
                    refused.pop(address, None)
                    message.memo[address] = message.id
            if len(turned_down) < len(waiting):
                message.remember()
            refused.update(turned_down)
            waiting[:] = [address for address, (code, _) in turned_down.items() if code < 500]
            if refused:
                each = (f"{address} ({_reply(*reply, line)})" for address, reply in refused.items())
                total = count(len(_addresses(entry.to)), "recipient")
                raise (Busy if waiting else Failed)(
                    f"the server refused {len(refused):,} of {total}: {listed(each, 20)}"
                )

        line.retrying(attempt)

    def _submit(
        self, content: bytes, to: list[str], login: tuple[str, str] | None, line: Line
    ) -> dict[str, tuple[int, bytes]]:
        """Returns the recipients that did not get it."""
        server, handing_over = f"{self.entry.host}:{self._port}", False
        try:
            with closing(self._connect(line)) as smtp:
                if login:
                    smtp.login(*login)
                options = ["SMTPUTF8"] if self._international else []
                handing_over = True
                refused = smtp.sendmail(_addresses((self.entry.sender,))[0], to, content, options)
                with suppress(OSError):  # the mail is accepted, however the goodbye goes
                    smtp.quit()
                return refused
        except smtplib.SMTPRecipientsRefused as error:
            return dict.fromkeys(to, (421, b"the server closed the connection")) | error.recipients
        except smtplib.SMTPResponseException as error:
            what = "the login" if isinstance(error, smtplib.SMTPAuthenticationError) else "the message"
            why = f"{server} refused {what}: {_reply(error.smtp_code, error.smtp_error, line)}"
            raise (Busy if 400 <= error.smtp_code < 500 else Failed)(why) from None
        except ssl.SSLCertVerificationError as error:
            raise Failed(
                f"the certificate of {server} is not trusted: {error.verify_message}. "
                "For a private authority, set `ca_file`"
            ) from None
        except (ssl.SSLError, smtplib.SMTPNotSupportedError) as error:
            raise Failed(f"{server}: {error} (check `security` and `port`)") from None
        except UnicodeEncodeError:
            raise Failed("the username and password must be ASCII") from None
        except OSError as error:
            if handing_over:
                raise Failed(f"no answer from {server} ({error}), so it may or may not have arrived") from None
            raise Busy(f"no connection to {server}: {error.strerror or error}") from None

    def _connect(self, line: Line) -> smtplib.SMTP:
        host, security = self.entry.host, self._security
        context = ssl.create_default_context(cafile=line.ca_file)  # smtplib's own checks no certificate
        if security == "tls":
            return smtplib.SMTP_SSL(host, self._port, timeout=line.timeout, context=context)
        smtp = smtplib.SMTP(host, self._port, timeout=line.timeout)
        try:
            if security == "starttls":
                smtp.starttls(context=context)
        except OSError:
            smtp.close()
            raise
        return smtp

    @property
    def _security(self) -> str:
        return self.entry.security or ("tls" if self.entry.port == _PORTS["tls"] else "starttls")

    @property
    def _port(self) -> int:
        return self.entry.port or _PORTS[self._security]

    @property
    def _international(self) -> bool:
        return not "".join(_addresses((self.entry.sender, *self.entry.to))).isascii()

    def _waiting(self, message: Message) -> list[str]:
        return [address for address in _addresses(self.entry.to) if message.memo.get(address) != message.id]

    def _attachment(self, message: Message) -> tuple[str, bytes] | None:
        if not self.entry.attach:
            return None
        name, content = f"report-{message.report.date}.html", message.renderer.html(message.report).encode()
        if len(content) > MAX_ATTACHMENT_BYTES:
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(name, content)
            name, content = name.replace(".html", ".zip"), packed.getvalue()
        return (name, content) if len(content) <= MAX_ATTACHMENT_BYTES else None


def _header(written: tuple[str, ...]) -> str:
    return ", ".join(each.replace(";", ",").strip(", ") for each in written)  # Outlook lists addresses with ;


def _addresses(written: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(address for _, address in utils.getaddresses([_header(written)]) if "@" in address))


def _reply(code: int, text: bytes | str, line: Line) -> str:
    return f"{code} {line.excerpt(text.decode(errors='replace') if isinstance(text, bytes) else text)}"


def _lines(block: Block) -> Iterator[str]:
    def wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
        return textwrap.wrap(
            text, 76, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
        )

    match block.kind:
        case "title" | "heading" | "subheading":
            yield from (block.text, ("=" if block.kind == "title" else "-") * min(76, len(block.text)))
        case "table" | "facts":
            for name, second, *rest in block.rows:
                yield from wrapped(f"{name.text}: {second.text}", "* ", "  ")
                yield from wrapped(" ".join(cell.text for cell in rest), "  ", "  ")
        case "link":
            yield f"{block.text}: {block.url}"
        case "prose":
            yield block.text
        case _:
            yield from wrapped(block.text)


CHANNEL = Mail
