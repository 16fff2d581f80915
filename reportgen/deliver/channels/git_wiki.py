"""A wiki that is a git repository: GitHub, GitLab or Azure DevOps."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote

from reportgen.config.delivery import GitWiki
from reportgen.deliver.channel import Draft, Message, Wiki, page_titles
from reportgen.deliver.line import Busy, Failed, Line
from reportgen.deliver.outline import Block, Outline, correction

MAX_BYTES = 400_000  # the hosts stop rendering Markdown somewhere past this
_ALIAS = "reportgen-wiki:"  # stands for the address, which then reaches no command line and no file
_LASTING = re.compile(
    r"Authentication|denied|not found|not exist|not appear|could not read|error: 40\d|declined|certif"
)


class GitWikiChannel(Wiki[GitWiki]):
    def draft(self, message: Message) -> Draft:
        def spell(blocks: list[Block]) -> str:
            return message.renderer.render("messages/page.md.j2", blocks=blocks)

        page = spell(correction(message)) + message.renderer.markdown(message.report)
        if len(page.encode()) > MAX_BYTES:
            page = Outline(message, 2000, checks=True).fit_whole(spell, lambda page: len(page.encode()) <= MAX_BYTES)
        if self.entry.flavor == "azure":  # where #123 links to a work item
            page = re.sub(r"(?ms)^(`{3,})$.*?^\1$|(?<![&\w/])#(?=\d)", lambda m: m[0] if m[1] else "&#35;", page)
        return dict(self._file(title, page) for title in page_titles(message, self.entry.title).values())

    def send(self, message: Message, draft: Draft, line: Line) -> None:
        settings = self._settings(line)

        def attempt() -> None:
            """Starts from a new clone, so that a push which lost a race is made again on top of the winner."""
            with tempfile.TemporaryDirectory(prefix="reportgen-") as scratch:
                _Clone(Path(scratch), settings, line).publish(
                    draft, self.entry.branch, f"Report for {message.report.date}"
                )

        line.retrying(attempt)

    def _file(self, title: str, page: str) -> tuple[str, bytes]:
        name = re.sub(r'[\\/:*?"<>|#%]', " ", title).encode()[-150:].decode(errors="ignore").strip(". ")
        if self.entry.flavor == "azure":  # where a hyphen stands for a space
            name = name.replace("-", "%2D")
        elif self.entry.flavor == "gitlab":  # or the date would lose its hyphens
            page = f"---\ntitle: {json.dumps(title, ensure_ascii=False)}\n---\n{page}"
        return f"{'-'.join(name.split())}.md", page.encode()

    def _settings(self, line: Line) -> dict[str, str]:
        url = line.reveal(self.entry.url)
        settings = {"user.name": "reportgen", "user.email": self.entry.author_email}
        username, password = "oauth2" if self.entry.flavor == "gitlab" else "x-access-token", ""
        if match := re.fullmatch(r"(https?://)([^/:]*):([^/]*)@(.*)", url):
            url, username, password = match[1] + match[4], unquote(match[2]), unquote(match[3])
        if password := line.reveal(self.entry.token) if self.entry.token else password:
            settings["http.extraHeader"] = f"Authorization: {line.basic(username, password)}"
        if line.ca_file:
            settings["http.sslCAInfo"] = str(line.ca_file)
        return settings | {f"url.{url}.insteadOf": _ALIAS}


class _Clone:
    """Bare, so that no link or filter in the wiki acts on this machine."""

    def __init__(self, folder: Path, settings: dict[str, str], line: Line) -> None:
        self._folder, self._line = folder, line
        self._environment = os.environ | {
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
            "GIT_INDEX_FILE": f"{folder}/index",
        }
        inherited = int(os.environ.get("GIT_CONFIG_COUNT", 0))
        for place, (key, value) in enumerate(settings.items(), inherited):
            self._environment |= {f"GIT_CONFIG_KEY_{place}": key, f"GIT_CONFIG_VALUE_{place}": value}
        self._environment["GIT_CONFIG_COUNT"] = str(inherited + len(settings))

    def publish(self, files: Draft, branch: str | None, subject: str) -> None:
        self._git(
            "clone", "-q", "--bare", "--depth=1", *([f"--branch={branch}"] if branch else []), _ALIAS, str(self._folder)
        )
        head = self._git("symbolic-ref", "HEAD")
        parent, _, before = self._git("for-each-ref", "--format=%(objectname) %(tree)", head).partition(" ")
        self._git("read-tree", parent or "--empty")
        for name, content in files.items():
            blob = self._git("hash-object", "-w", "--stdin", stdin=content)
            self._git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
        if (tree := self._git("write-tree")) != before:
            commit = self._git("commit-tree", tree, *(["-p", parent] if parent else []), "-m", subject)
            self._git("push", "-q", "--no-verify", _ALIAS, f"{commit}:{head}")

    def _git(self, *arguments: str, stdin: bytes = b"") -> str:
        try:
            done = subprocess.run(
                ["git", f"--git-dir={self._folder}", *arguments],
                input=stdin,
                capture_output=True,
                cwd=self._line.folder,
                env=self._environment,
                timeout=self._line.timeout,
                start_new_session=True,  # with no terminal, ssh cannot stop to ask
            )
        except FileNotFoundError:
            raise Failed("git is not installed") from None
        except subprocess.TimeoutExpired:
            raise Busy(f"git {arguments[0]} timed out") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace")
            raise (Failed if _LASTING.search(said) else Busy)(f"git {arguments[0]}: {self._line.excerpt(said)}")
        return done.stdout.decode().strip()


CHANNEL = GitWikiChannel
