import argparse
import os
import re
import socket

from reportgen.cli.options import Exit, add_config
from reportgen.errors import UsageError

TOKEN = "REPORTGEN_TOKEN"
SHORTEST_TOKEN = 16


def configure(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument(
        "--host", default="127.0.0.1", help=f"default: 127.0.0.1; any but loopback needs a token in ${TOKEN}"
    )
    parser.add_argument("--port", type=_port, default=8000, help="default: 8000; 0 takes any that is free")


def execute(arguments: argparse.Namespace) -> Exit:
    from reportgen.config.project import load

    try:
        import waitress

        from reportgen import server
    except ModuleNotFoundError as error:
        raise UsageError(f"`serve` needs {error.name}; install reportgen with its `serve` extra") from error

    host, token = arguments.host, os.environ.get(TOKEN, "").strip()
    if not token and not server.is_loopback(host):
        raise UsageError(f"serving on {host or 'every address'} needs a token; put a long random one in ${TOKEN}")
    if token and not re.fullmatch(rf"[\w.~+/-]{{{SHORTEST_TOKEN},}}=*", token, re.ASCII):
        raise UsageError(f"${TOKEN} must be at least {SHORTEST_TOKEN} letters, digits or any of . _ ~ + / -")
    app = server.application(load(arguments.config), token)
    try:
        listener = socket.create_server(
            (host, arguments.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {arguments.port}: {error.strerror}") from error
    with listener:
        address = f"[{host}]" if ":" in host else host
        print(f"Serving on http://{address}:{listener.getsockname()[1]}/ (Ctrl-C stops it)", flush=True)
        waitress.serve(app, sockets=[listener], ident="reportgen", max_request_body_size=1024)
    return Exit.DONE


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
