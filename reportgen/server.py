"""A read-only web application over the site and the recorded scores."""

import hmac
import ipaddress
import re
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request, send_from_directory
from werkzeug.exceptions import HTTPException

from reportgen.config.project import Project
from reportgen.errors import StateError
from reportgen.model.encoding import as_json
from reportgen.render import scores
from reportgen.scores.lookup import NoScores, Scope, sheets
from reportgen.site.names import STEM

API = "/api/quality/scores"
HISTORY_DAYS = 30
# Only what reportgen writes: the output folder may hold a config or data too.
_SITE = re.compile(
    rf"index\.html|status\.json|latest\.(html|md|json)|status/{STEM}\.(json|svg)"
    r"|\d{4}-\d\d-\d\d/report\.(html|md|json)|reviews/\d{4}-\d\d-\d\d/review\.(html|md)"
)
_TYPES = {"html": "text/html", "md": "text/plain", "json": "application/json", "svg": "image/svg+xml"}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def application(project: Project, token: str | None = None) -> Flask:
    """With no token, it answers only to a loopback name."""
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def admit() -> Response | None:
        if token:
            return None if _holds(token) else _challenge()
        if not is_loopback(urlsplit(f"//{request.host}").hostname or ""):  # a web page can point its own name here
            abort(403, "without a token, only localhost is served")
        return None

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "private, no-cache"})
        return response

    def latest(scope: Scope) -> Response:
        return _json(scores.card(sheets(project, scope)[-1], scope))

    @app.get(API)
    def any_card() -> Response:
        """Also reaches a pipeline whose name the other routes would misread, such as `system`."""
        return latest(_asked(request.args.get("table")))

    @app.get(f"{API}/system")
    def system() -> Response:
        return latest(Scope())

    @app.get(f"{API}/schema/<path:name>")
    def schema(name: str) -> Response:
        return latest(Scope(name))

    @app.get(f"{API}/<path:name>")
    def table(name: str) -> Response:
        return latest(_asked(name))

    @app.get(f"{API}/<path:name>/history")
    def history(name: str) -> Response:
        days = request.args.get("days", str(HISTORY_DAYS))
        if not re.fullmatch(r"[1-9][0-9]{0,4}", days):
            abort(400, "days must be a whole number from 1 to 99999")
        return _json(scores.history(sheets(project, _asked(name), int(days)), _asked(name)))

    @app.get("/", defaults={"name": "index.html"})
    @app.get("/<path:name>")
    def page(name: str) -> Response:
        if not (_SITE.fullmatch(name) and (project.output / name).is_file()):
            abort(404, "there is no such page; `reportgen run` writes the site")
        return send_from_directory(project.output, name, mimetype=_TYPES[name.rpartition(".")[2]])

    app.url_map.redirect_defaults = False
    app.register_error_handler(NoScores, lambda error: _error(404, error))
    app.register_error_handler(StateError, lambda error: _error(503, error))
    app.register_error_handler(HTTPException, lambda error: _error(error.code, error.description))
    return app


def _asked(table: str | None) -> Scope:
    return Scope(request.args.get("schema"), table, request.args.get("column"))


def _holds(token: str) -> bool:
    """As a bearer token, or as the password that a browser asks for."""
    given = request.authorization
    offered = (given.token or given.password or "") if given else ""
    return hmac.compare_digest(offered.encode(), token.encode())


def _challenge() -> Response:
    response = _error(401, "send the token as `Authorization: Bearer TOKEN`, or as the password of any user name")
    response.headers["WWW-Authenticate"] = 'Basic realm="reportgen"'
    return response


def _error(code: int, what: object) -> Response:
    return _json({"schema": "reportgen.error.v1", "error": str(what)}, code)


def _json(fields: object, code: int = 200) -> Response:
    return Response(as_json(fields), code, mimetype="application/json")
