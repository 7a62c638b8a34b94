"""Jinja templates in which users' text stays text."""

from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from ddicoco_bench.reporting.text_table import markdown_text


def render(package: str, template: str, **values: object) -> str:
    """HTML and SVG are escaped throughout. Markdown needs the filters `text` and `address`."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=select_autoescape(["html", "svg"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "text": markdown_text,
        "address": lambda url: quote(url, safe=":/?#@!+,;=%&"),
    }
    return environment.get_template(template).render(values)
