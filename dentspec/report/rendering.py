"""The HTML templates. Every value is escaped, and first scrubbed."""

import re
from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from dentspec.syntax.tokens import STATEMENTS

_TOKEN = re.compile(
    rf"""(?m)(?P<text>"[^"\n]*"|`[^`\n]*`)|(?P<comment>#.*)|(?P<word>^(?:{"|".join(STATEMENTS)})\b|~)"""
)


def render(template: str, scrub: Callable[[str], str] = str, **values: object) -> str:
    def safe(value: object) -> Markup:
        if isinstance(value, Markup):
            return value
        return escape("".join(c if c.isprintable() or c.isspace() else " " for c in scrub(str(value))))

    def prose(text: str) -> Markup:
        """With what is in backticks as code."""
        return Markup(re.sub(r"`([^`]*)`", r"<code>\1</code>", safe(text)))

    def highlighted(text: str) -> Markup:
        text, parts, done = scrub(text), list[Markup](), 0
        for found in _TOKEN.finditer(text):
            span = Markup('<span class="{}">{}</span>').format(found.lastgroup, found[0])
            parts += [escape(text[done : found.start()]), span]
            done = found.end()
        return Markup().join([*parts, escape(text[done:])])

    templates = Environment(
        loader=PackageLoader("dentspec"),
        autoescape=True,
        finalize=safe,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"prose": prose, "highlighted": highlighted}
    return templates.get_template(f"{template}.html.jinja").render(values)
