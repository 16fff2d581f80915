"""Shorthands for the tests of rules and quarantine."""

import json

from support import AS_OF

QUIET = {"freshness": "off", "volume": "off", "nulls": "off"}


def rule(desk, name="it"):
    return next(check for check in desk.pipeline()["checks"] if check["id"] == f"orders.rules.{name}")


def counts(desk, name="it"):
    check = rule(desk, name)
    return check["outcome"], check["rule"]["passed"], check["rule"]["of"]


def gated(desk, rules, suffix="csv", notes=None, source=None, **settings):
    """A snapshot pipeline, `orders`, that may hold any share of a batch."""
    settings = {**QUIET, "quarantine": {"stop_at": "100%", "key": "id"}, **settings}
    return desk.config(
        {"orders": {"source": {"path": f"out.{suffix}", **(source or {})}, "rules": rules, **settings}}, notes
    )


def gate(desk, *arguments, suffix="csv", as_of=AS_OF, exit=0):
    code = desk.call("gate", "orders", f"in.{suffix}", "--publish-to", f"out.{suffix}", "--as-of", as_of, *arguments)
    assert code == exit, desk.out + desk.err
    return desk.root / f"out.{suffix}"


def quarantine(desk, action, *arguments, as_of=AS_OF):
    assert desk.call("quarantine", action, "orders", "--format", "json", "--as-of", as_of, *arguments) == 0, desk.err
    found = json.loads(desk.out)
    return found["batches"][-1]["entries"] if action == "audit" else found["rows"]
