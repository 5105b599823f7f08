"""What a responder sees and returns, the same over every protocol."""

import hashlib
import json
import re
from dataclasses import dataclass, field


@dataclass
class Call:
    name: str
    arguments: dict | str  # a string is sent as it is, valid JSON or not
    id: str = ""
    result: str | None = None
    is_error: bool = False  # only Messages carries this


@dataclass
class Request:
    model: str  # without its prefix
    system: str
    tools: list[str]
    max_output: int
    messages: list[str] = field(default_factory=list)  # the user's
    calls: list[Call] = field(default_factory=list)  # all earlier ones, with their results
    results: list[str] = field(default_factory=list)  # of the latest turn's calls
    turn: int = 0
    attempt: int = 0  # how often this same history came before
    body: dict = field(default_factory=dict, repr=False)
    headers: dict = field(default_factory=dict, repr=False)  # names in lower case
    path: str = ""
    data: bytes = field(default=b"", repr=False)  # the body as it was sent
    size: int = 0  # bytes

    @property
    def prompt(self):
        return self.messages[0]

    @property
    def news(self):
        """All that the model has been told since its briefing."""
        return "\n".join(self.messages[1:])

    @property
    def is_second_opinion(self):
        return "verdict" in self.tools


@dataclass
class Usage:
    input: int  # cached ones included
    output: int
    cached: int = 0


@dataclass
class Fault:
    kind: str
    status: int = 200
    text: str = ""
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)
    seconds: float = 0


@dataclass
class Reply:
    """A responder's items, sorted out for a protocol to write."""

    texts: list[str]
    calls: list[Call]
    usage: Usage | None
    stop: str  # "end", "truncated" or "refusal"
    seal: str  # a digest of the history, which reasoning is bound to


class Rejected(Exception):
    """The real service would answer with this error."""

    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


class Quirk(Rejected):
    """A rejection that a client cannot foresee and must adapt to, so it is no violation."""


def require(condition, message, status=400):
    if not condition:
        raise Rejected(message, status)


def require_fields(body, known):
    for name in body:
        require(name in known, f"{name}: Extra inputs are not permitted")


def require_tool(name, schema):
    require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), f"invalid tool name {name!r}")
    require(schema["type"] == "object", f"{name}: the schema must be of an object")
    require('"nullable":' not in json.dumps(schema), f"{name}: unknown keyword nullable")


def seals(head, items):
    """For each n, a digest of `head` and the first n items."""
    running = hashlib.sha256(json.dumps(head, sort_keys=True).encode())
    digests = [running.hexdigest()[:24]]
    for item in items:
        running.update(json.dumps(item, sort_keys=True).encode())
        digests.append(running.hexdigest()[:24])
    return digests


def arguments_text(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def parse_arguments(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def pieces(text, count=3):
    size = max(1, -(-len(text) // count))
    return [text[at : at + size] for at in range(0, len(text), size)]


def event(data, named=True):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n"
