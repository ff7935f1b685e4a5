"""The OpenAPI document: the general routes, then each served version's own."""

import copy
import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from gnb.api.decoding.schemas import as_markdown
from gnb.api.endpoint import JSON, Endpoint, Protocol, protocol_at, to_json
from gnb.api.protocols.native import routes
from gnb.api.protocols.native.predictions import ACTIONS
from gnb.api.protocols.native.protocol import SCHEMAS, action_examples, action_operation
from gnb.api.protocols.openapi import component, path_parameter
from gnb.api.service import Served, Service
from gnb.errors import UserError, listing
from gnb.registry.reference import PRODUCTION

Document = dict[str, Any]

_FAILURES = {
    "4XX": "The request is refused, and the reply says why: 401 key, 404 model, 413 size, "
    "415 content type, 422 content.",
    "5XX": "503: the version cannot be loaded, or the server is busy.",
}
_HIDDEN = (
    "\n\n**The models are hidden until you give a key:** press Authorize in /docs, or open /redoc "
    "in a tab whose playground has the key."
)
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}
# openapi-python-client's classes use these names themselves, so such an attribute breaks them.
_RESERVED = ("d", "cls", "src_dict", "field_dict", "to_dict", "from_dict", "additional_properties")
# re.escape also escapes spaces and hyphens, which JSON Schema's dialect refuses.
_REGEX_SYNTAX = re.compile(r"[\\^$.*+?()\[\]{}|]")


class Documents:
    """Builds the document on demand, and again once the registry has changed."""

    def __init__(self, app: FastAPI, service: Service, protocols: Sequence[Protocol]) -> None:
        self._app, self._service, self._protocols = app, service, protocols
        self._built: dict[bool, tuple[object, bytes]] = {}

    def get(self, example: str, *, with_models: bool) -> bytes:
        """`example` is the reference of the model that the general routes' examples are for.

        It is one model, since every model's on every route would make wide ones' documents huge.
        """
        wanted = self._service.catalog.generation, example if with_models else ""
        built_for, text = self._built.get(with_models, (None, b""))
        if built_for != wanted:
            document = self._general()
            if with_models:
                _add_models(document, self._service, self._protocols, example)
            else:
                document["info"]["description"] += _HIDDEN
            self._add_common_parts(document)
            text = to_json(document)
            self._built[with_models] = wanted, text
        return text

    def _general(self) -> Document:
        document = copy.deepcopy(self._app.openapi())
        posted = {
            endpoint.path: {"post": _operation(endpoint) | {"tags": [protocol.title]}}
            for protocol in self._protocols
            for endpoint in protocol.endpoints
        }
        document["paths"] = posted | document["paths"]
        types = [kind for each in self._protocols for kind in (each.error_type, *each.reply_types)]
        any_reply: TypeAdapter[Any] = TypeAdapter(reduce(operator.or_, types))
        schemas = any_reply.json_schema(ref_template=component("{model}")["$ref"])
        document["components"]["schemas"] |= schemas["$defs"] | SCHEMAS
        for unused in ("HTTPValidationError", "ValidationError"):
            document["components"]["schemas"].pop(unused, None)
        own, *others = (
            {"name": each.title, "description": each.description} for each in self._protocols
        )
        document["tags"] = [own, {"name": routes.MODELS}, {"name": routes.OPERATIONS}, *others]
        document["servers"] = [{"url": "."}]  # relative, so that any path prefix works
        return document

    def _add_common_parts(self, document: Document) -> None:
        """Give every operation its id, its failures and its need of a key."""
        if self._service.settings.api_keys:
            document["components"]["securitySchemes"] = _KEYS
            document["security"] = [{name: []} for name in _KEYS]
        ids: set[str] = set()
        for path, operations in document["paths"].items():
            protocol = protocol_at(path, self._protocols)
            error = {JSON: {"schema": component(protocol.error_type.__name__)}}
            for method, operation in operations.items():
                dotted = re.sub(r"[^\w@-]+", ".", f"{method}{path}").rstrip(".")
                operation["operationId"] = _unique(dotted, ids)
                operation["responses"].pop("422", None)
                for status, why in _FAILURES.items():
                    failure = {"description": why, "content": error}
                    operation["responses"].setdefault(status, failure)
                if path in protocol.probes:
                    operation["security"] = []


def _identifier(name: str) -> str:
    """Return what is sure to be left of a name once a client generator has made code of it."""
    kept = "".join(each for each in name if each.isalpha() or each.isdecimal())
    return unicodedata.normalize("NFKC", kept).casefold()


def _unique(name: str, taken: set[str]) -> str:
    """Number a name whose identifier is taken, as `a_b` after `a-b`, and add it to `taken`."""
    unique, number = name, 1
    while _identifier(unique) in taken:
        number += 1
        unique = f"{name}.{number}"
    taken.add(_identifier(unique))
    return unique


def _operation(endpoint: Endpoint) -> Document:
    parameters = [path_parameter(name) for name in re.findall(r"{(\w+)}", endpoint.path)]
    return {"parameters": parameters} | copy.deepcopy(endpoint.operation)


def _add_models(
    document: Document, service: Service, protocols: Sequence[Protocol], example: str
) -> None:
    served, headings = dict(_current(service)), []
    for name, entry in service.catalog.entries.items():
        aliases = listing(f"{alias} is {number}" for alias, number in entry.aliases.items())
        about = served[name].version.artifact.description if name in served else ""
        text = f"{about} Versions: {listing(entry.versions, 100)}. Aliases: {aliases}."
        headings.append({"name": f"Model {name}", "description": as_markdown(text.strip())})
    document["tags"][1:1] = headings
    if served:
        _add_general_examples(document, served, protocols, example)
    _add_schemas(document, served)
    for reference, each in served.items():
        for action in ACTIONS:
            operation = action_operation(action, _schema_prefix(each), names_model=False)
            _add_examples(operation, action_examples(action, each.decoder.schemas.example))
            operation["tags"] = [f"Model {each.version.name}"]
            document["paths"][f"/model/{reference}/{action}"] = {"post": operation}


def _schema_prefix(served: Served) -> str:
    return f"{served.version.name}.{served.version.number}."


def _add_schemas(document: Document, served: dict[str, Served]) -> None:
    versions = {_schema_prefix(each): each for each in served.values()}
    titles: set[str] = set()  # generators name their classes after these
    for prefix, each in versions.items():
        by_name = _with_safe_properties(_untitled(each.decoder.schemas.observation_schema))
        in_order = each.decoder.schemas.row_schema
        title = _unique(str(each.version), titles)
        document["components"]["schemas"] |= {
            f"{prefix}Observation": by_name | {"title": f"{title} by name"},
            f"{prefix}Row": in_order | {"title": f"{title} in order"},
        }


def _with_safe_properties(schema: Document) -> Document:
    """Return a schema of the same objects, with patterns for names that cannot be attributes.

    A generator makes an attribute of each property. It drops the whole schema if two clash, as
    `a+` and `a-` do, and misspells a name with an invisible character. It sends other keys as
    they are.
    """
    properties = schema["properties"]
    uses = Counter(map(_identifier, [*properties, *_RESERVED]))
    safe, patterns = {}, {}
    for name, keywords in properties.items():
        if uses[_identifier(name)] == 1 and name.isprintable():
            safe[name] = keywords
        else:
            escaped = _REGEX_SYNTAX.sub(r"\\\g<0>", name)
            patterns[f"^{escaped}$"] = keywords
    if not patterns:
        return schema
    return schema | {
        "properties": safe,
        "patternProperties": patterns,
        # With `false` a generator would take no other keys, so `propertyNames` bars unknown ones.
        "additionalProperties": True,
        "propertyNames": {"enum": list(properties)},
    }


def _untitled(schema: Document) -> Document:
    """A property's title only repeats its name, and ReDoc would print it three more times."""
    properties = {
        name: {key: value for key, value in keywords.items() if key != "title"}
        for name, keywords in schema["properties"].items()
    }
    return schema | {"properties": properties}


def _current(service: Service) -> Iterator[tuple[str, Served]]:
    """Yield the versions that have an alias, and a newest one that waits for its own."""
    for name, entry in service.catalog.entries.items():
        waiting = set(entry.versions[-1:]) - set(entry.aliases.values())
        for tag in (*entry.aliases, *waiting):
            reference = name if tag == PRODUCTION else f"{name}@{tag}"
            with suppress(UserError):
                yield reference, service.served(reference)


def _add_general_examples(
    document: Document, served: dict[str, Served], protocols: Sequence[Protocol], example: str
) -> None:
    """Make "Try it out" work on the routes for any model, with one model as their example."""
    first = next(each for each in (example, "iris", *served) if each in served)
    version, observation = served[first].version, served[first].decoder.schemas.example
    tag = first.partition("@")[2] or PRODUCTION
    parts = {"reference": first, "name": version.name, "version": str(version.number), "label": tag}
    query = {"feature": next(iter(observation)), "classes": served[first].class_keys[:2]}
    for operations in document["paths"].values():
        for parameter in (p for each in operations.values() for p in each.get("parameters", ())):
            parameter["example"] = (parts | query)[parameter["name"]]
    for endpoint in (each for protocol in protocols for each in protocol.endpoints):
        bodies = endpoint.examples(observation)
        if "{" not in endpoint.path:  # the body names the model
            examples = {name: served[name].decoder.schemas.example for name in [first, *served]}
            bodies = {name: {"model": name, "observation": row} for name, row in examples.items()}
        _add_examples(document["paths"][endpoint.path]["post"], bodies)


def _add_examples(operation: Document, bodies: dict[str, object]) -> None:
    content = operation["requestBody"]["content"]
    content[JSON]["examples"] = {name: {"value": body} for name, body in bodies.items()}
