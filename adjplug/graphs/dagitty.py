"""dagitty's text syntax, both ways."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyparsing as pp

from adjplug.errors import DataError
from adjplug.graphs.edges import MAX_EDGES, Edge
from adjplug.graphs.formats import names_as_text, says_no

MAX_CHARACTERS = 5_000_000

_KINDS = {"dag": None, "admg": None, "digraph": None, "pdag": "cpdag", "cpdag": "cpdag", "mag": "mag", "pag": "pag"}
_KEYWORDS = {"dag": "dag", "admg": "dag", "cpdag": "pdag", "mag": "mag", "pag": "pag"}
_FLAGS = {
    "exposure": ("exposure", "e", "source"),
    "outcome": ("outcome", "o", "target"),
    "latent": ("latent", "l", "u", "unobserved"),
    "adjusted": ("adjusted", "a"),
    "selected": ("selected", "s"),
}
_FLAG_OF = {alias: flag for flag, aliases in _FLAGS.items() for alias in aliases}
_OLDER_CODE = re.compile(r"(?![\s\S]*(->|<-|[{[]))\s*\S+[ \t]+[1EOAU]+([ \t]+@\S+)?[ \t]*\r?\n")


@dataclass
class _Statement:
    """A node, or a chain of nodes and groups with a mark between each two; then the attributes."""

    chain: list[Any]
    attributes: list[list[str]]


def read(text: Any) -> dict[str, Any]:
    """The arguments of `Graph` for dagitty text, or for an rpy2 dagitty object."""
    if "dagitty" in getattr(text, "rclass", ()):
        text = text[0]
    if not isinstance(text, str):
        raise TypeError(f"Expected dagitty text, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"dagitty text may have up to {MAX_CHARACTERS:,} characters, and this has {len(text):,}.")
    if _OLDER_CODE.match(text):  # the grammar would take it for a list of nodes
        raise DataError("This is dagitty's older model code. Convert it in R, with dagitty::dagitty(text).")
    edges: list[Edge] = []
    attributes: dict[str, dict[str, str]] = {}
    try:
        keyword, statements = _grammar().parse_string(text.removeprefix("\ufeff"))
        _collect(statements, edges, attributes)
    except pp.ParseBaseException as error:
        found = repr(error.line[error.col - 1 :][:30]) if error.loc < len(error.pstr) else "the end of the text"
        raise DataError(
            f"Cannot read the dagitty text at line {error.lineno}, column {error.col}: {error.msg}, found {found}. "
            'A name with anything but letters, digits, _ and . needs double quotes, as in "my name".'
        ) from None
    except RecursionError:
        raise DataError("The dagitty text nests its { } groups too deeply. Write the edges out.") from None
    if keyword not in _KINDS:
        raise DataError(f"dagitty text of type {keyword!r} is no causal graph. Start it with dag, pdag, mag or pag.")
    if not attributes:
        raise DataError("The dagitty text has no nodes.")
    if keyword == "digraph" and "latent" in attributes.get("node", {}):
        raise DataError("DOT's defaults for nodes are not read. Mark each latent node itself, as in U [observed=no].")
    if selected := [node for node, about in attributes.items() if "selected" in about]:
        raise DataError(f"{selected[0]!r} is marked as selected, and the criterion excludes selection bias.")
    return {
        "edges": edges,
        "nodes": list(attributes),
        "kind": _KINDS[keyword] or ("admg" if any(mark == "<->" for _, mark, _ in edges) else "dag"),
        "latent": [node for node, about in attributes.items() if about.pop("latent", None) is not None],
        "attributes": attributes,
    }


def write(graph: Any) -> str:
    names = {node: _name(text) for node, text in names_as_text(graph).items()}
    lines = [_KEYWORDS[graph.kind] + " {"]
    for node, name in names.items():
        about = ({"latent": ""} if node in graph.latent else {}) | graph.attributes.get(node, {})
        listed = ",".join(_name(key) + (f"={_quote(value)}" if value else "") for key, value in about.items())
        lines.append(f"{name} [{listed}]" if listed else name)
    lines += [f"{names[a]} {mark} {names[b]}" for a, mark, b in graph.edges]
    return "\n".join([*lines, "}", ""])


def _name(text: str) -> str:
    return text if re.fullmatch("[0-9A-Za-z_.]+", text) and text not in ("graph", "node") else _quote(text)


def _quote(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]|\\\Z", text):
        raise DataError(f"dagitty cannot spell {text!r}: it has a control character or ends in a backslash. Rename it.")
    return '"' + text.replace('"', '\\"') + '"'


def _collect(statements: list[_Statement], edges: list[Edge], attributes: dict[str, dict[str, str]]) -> list[str]:
    """Add the statements to `edges` and `attributes`, and return the nodes that they name."""
    named: list[str] = []
    for statement in statements:
        ends = []
        for term in statement.chain[::2]:
            if isinstance(term, str):
                attributes.setdefault(term, {})
            ends.append([term] if isinstance(term, str) else _collect(term, edges, attributes))
            named += ends[-1]
        for left, mark, right in zip(ends, statement.chain[1::2], ends[1:], strict=False):
            if len(edges) + len(left) * len(right) > MAX_EDGES:
                raise DataError(f"A graph may have up to {MAX_EDGES:,} edges, and the text's groups expand to more.")
            edges += [(a, mark, b) for a in left for b in right]
        if len(ends) == 1:  # an edge's attributes, such as its curve, are dropped
            for node in ends[0]:
                attributes[node] |= _read_attributes(statement.attributes)
    return list(dict.fromkeys(named))


def _read_attributes(pairs: list[list[str]]) -> dict[str, str]:
    read = {}
    for key, value in pairs:
        if key.lower() == "observed" and says_no(value):  # as DoWhy marks it in DOT
            read["latent"] = ""
        elif key.lower() not in _FLAG_OF or (len(key) == 1 and key.isupper()):
            read[key] = value
        elif not says_no(value):
            read[_FLAG_OF[key.lower()]] = ""
    return read


@cache
def _grammar() -> pp.ParserElement:
    def token(pattern: str, name: str) -> pp.ParserElement:
        return pp.Regex(pattern).set_whitespace_chars(" \t\r\n;\xa0").set_name(name)

    def sign(text: str) -> pp.ParserElement:
        return token(re.escape(text), repr(text)).suppress()

    def unquote(tokens: pp.ParseResults) -> list[str]:
        return [tokens[0][1:-1].replace('\\"', '"') if tokens[0].startswith('"') else tokens[0]]

    quoted = r'"(?:\\"|[^"\x00-\x1f])*+"'
    name = token(rf"[\w.]+|{quoted}", "a name").set_parse_action(unquote)
    value = token(rf"-?[\w.]+(?:(?<=\de)-\d+)?|{quoted}", "a value").set_parse_action(unquote)
    mark = token("<->|<-@|@->|@-@|@--|--@|->|<-|--", "an edge")
    pair = pp.Group(name + pp.Opt(sign("=") - value, "") + pp.Opt(sign(",")), aslist=True)
    attributes = sign("[") - pp.ZeroOrMore(pair) + sign("]")

    group = pp.Forward()
    term = (name | group).set_name("a name or a group")
    statement = pp.Group(term + pp.ZeroOrMore(mark - term), aslist=True) + pp.Group(pp.Opt(attributes), aslist=True)
    statement.set_parse_action(lambda tokens: _Statement(*tokens))
    setting = token(r"[\w.]+\s*=", "a setting") - value | token(r"graph(?=\s*\[)", "graph") + attributes
    statements = pp.Group(pp.ZeroOrMore(setting.suppress() | statement), aslist=True)
    group <<= sign("{") - statements + sign("}")

    keyword = token(r'\w+(?=([ \t]+([\w.]+|"[^"]*"))?\s*\{)', "a graph type")
    headed = keyword.set_parse_action(pp.common.downcase_tokens) - pp.Opt(name).suppress() + group
    bare = pp.Empty().set_parse_action(pp.replace_with("dag")) + statements
    return ((headed | bare) + token(r"\Z", "the end of the text").suppress()).parse_with_tabs()
