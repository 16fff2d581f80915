"""A project with two domains, a real SMTP server and a bare git repository to deliver to."""

import email
import email.policy
import socket
import ssl
import subprocess

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from deliver_services import KEY
from msgspec.structs import replace

from reportgen.model.encoding import as_json
from reportgen.render import pages
from reportgen.report.assemble import summary

from support import TODAY, ago, orders, past

AUTHORITY = trustme.CA()
HOSTILE = "<!channel> <@U999> @here <b>&x;</b> {{T}} [[L]] ''i'' ~~~~ __TOC__ a|b https://example.com/x"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def server_context(host="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    AUTHORITY.issue_cert(host).configure_cert(context)
    return context


class Smtp:
    """`refuse[address]` holds the replies to its next RCPTs."""

    def __init__(self, security="none", certified="127.0.0.1"):
        self.mails, self.envelopes, self.refuse = [], [], {}
        self.security, self.port = security, free_port()
        secured = {
            "none": {},
            "starttls": {"tls_context": server_context(certified), "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": server_context(certified), "auth_require_tls": False},
        }[security]
        self.controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="test", authenticator=self.login, **secured
        )
        self.controller.start()

    def entry(self, **more):
        place = {"host": "127.0.0.1", "port": self.port, "security": self.security}
        login = {"username": "dq", "password": "${KEY}"} if self.security != "none" else {}
        return {"type": "email", **place, **login, "from": "dq@example.com", "to": ["team@example.com"], **more}

    def login(self, server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"dq", KEY.encode()), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.refuse.get(address):
            return self.refuse[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


class Repository:
    def __init__(self, path, branch="master"):
        self.path = path
        subprocess.run(["git", "init", "-q", "--bare", "-b", branch, path], check=True)

    def git(self, *arguments):
        command = ["git", f"--git-dir={self.path}", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def files(self):
        names = self.git("ls-tree", "-z", "--name-only", "HEAD").split("\0")[:-1]
        return {name: self.git("show", f"HEAD:{name}") for name in names}

    def commits(self):
        return int(self.git("rev-list", "--count", "HEAD"))


def entries(services):
    """An entry for each stand-in, by name. None keeps a default address."""
    url = services.url
    confluence = {"type": "confluence", "space": "DATA", "token": "${KEY}"}
    return {
        "slack": {"type": "slack", "webhook_url": url + "/slack/${KEY}"},
        "bot": {"type": "slack", "token": "${KEY}", "channel": "#data", "api_url": f"{url}/bot"},
        "teams": {"type": "teams", "webhook_url": url + "/teams?sig=${KEY}"},
        "hook": {"type": "webhook", "url": f"{url}/hook", "headers": {"Authorization": "Bearer ${KEY}"}},
        "cloud": confluence | {"url": f"{url}/wiki", "edition": "cloud", "username": "dq@example.com"},
        "datacenter": confluence | {"url": f"{url}/confluence", "title": "Inside"},
        "pager": {"type": "pagerduty", "routing_key": "${KEY}", "url": f"{url}/pager"},
    }


def load(desk, name, state="clean", day=TODAY):
    """Writes one pipeline's rows through `day`, which is clean, late, patchy or doubled."""
    rows = [row for row in past(20, 22) + orders(TODAY, 20) + orders(ago(-1), 20) if row["day"] < day]
    today = {
        "clean": orders(day, 20),
        "late": [],
        "patchy": orders(day, 20, kind=lambda n: "" if n < 1 else ...),
        "doubled": orders(day, 20, id=1),
    }
    desk.csv(f"{name}.csv", rows + today[state])


def shop(desk, deliver, sales="clean", ledger="clean", *, depends=False, notes=None, **top):
    """sales_daily is in Sales, and ledger_daily in Finance."""
    load(desk, "sales", sales)
    load(desk, "ledger", ledger)
    common = {"day": "day", "uniqueness": {"key": ["id"]}, "nulls": {"stop_at": "10%"}}
    pipelines = {
        "sales_daily": common | {"source": "sales.csv", "domain": "Sales", "freshness": {"due": "03:00"}},
        "ledger_daily": common | {"source": "ledger.csv", "domain": "Finance"},
    }
    pipelines["ledger_daily"]["depends_on"] = ["sales_daily"] if depends else []
    domains = {"Sales": {"owner": "Shop team", "affects": ["Till board"]}, "Finance": {"owner": "Controller"}}
    return desk.config(pipelines, notes, deliver=deliver, **{"domains": domains} | top)


def everything(mail):
    """The subject and every part, decoded."""
    return "\n".join([mail["Subject"], *(part.get_content() for part in mail.walk() if not part.is_multipart())])


def worst_morning(desk, deliver, state="doubled"):
    """Writes a report of 300 pipelines in 300 domains, each a copy of one that was checked, with a 20 kB note."""
    note = {"pipeline": "sales_daily", "date": TODAY, "text": "Le dépôt <rechargé> & 再読込 again. " * 500}
    shop(desk, deliver, state, notes={"incidents": [note]}).run()
    report = pages.read(desk.folder.parent, TODAY)
    pipeline, (row,) = report.pipelines[0], (each for each in report.domains if each.name == "Sales")
    pipelines = tuple(replace(pipeline, name=f"feed_{n}", domain=f"Area {n}") for n in range(300))
    rows = tuple(replace(row, name=each.domain, pipelines=(each.name,)) for each in pipelines)
    report = replace(report, pipelines=pipelines, domains=rows, summary=summary(rows, pipelines))
    (desk.folder / "report.json").write_bytes(as_json(report))
