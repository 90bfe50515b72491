"""Finds what a class's source says of its fields and arguments."""

import ast
import functools
import inspect
import io
import re
import textwrap
import tokenize


def field_comments(cls: type) -> dict[str, str]:
    """By field, inherited ones too: the comment that ends its line, or else the one above it."""
    comments: dict[str, str] = {}
    for base in reversed(cls.__mro__[:-1]):
        comments |= _own_comments(base)
    return comments


def argument_notes(target: object) -> dict[str, str]:
    """By name, the entries under `Args:` in the docstring, and in those of a class's bases."""
    notes: dict[str, str] = {}
    for base in reversed(getattr(target, "__mro__", [target])):
        section = inspect.cleandoc(base.__doc__ or "").partition("Args:\n")[2]
        for name, text in re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", section, re.MULTILINE):
            notes[name] = " ".join(text.split())
    return notes


@functools.cache
def _own_comments(cls: type) -> dict[str, str]:
    try:
        source = textwrap.dedent(inspect.getsource(cls))
    except (OSError, TypeError):  # built in, or installed without its source
        return {}
    beside: dict[int, str] = {}
    alone: dict[int, str] = {}
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        text = re.sub(r"# (noqa|type:)[^#]*", "", token.string).strip("# ")
        if token.type == tokenize.COMMENT and text:
            lines = alone if token.line.lstrip().startswith("#") else beside
            lines[token.start[0]] = text
    comments = {}
    definition = ast.parse(source).body[0]
    for node in definition.body if isinstance(definition, ast.ClassDef) else ():
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            spanned = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            top = node.lineno
            while top - 1 in alone:
                top -= 1
            parts = [beside[line] for line in spanned if line in beside]
            parts = parts or [alone[line] for line in range(top, node.lineno)]
            if parts:
                comments[node.target.id] = " ".join(parts)
    return comments
