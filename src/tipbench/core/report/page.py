"""Blocks as HTML that needs no other file. Text is always escaped."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tipbench.core.report.blocks import Block, Bullets, Code, Figure, Lead, Note, Section, Table
from tipbench.core.report.images import images_of

PHONE_CHARACTERS = 46  # across a table, unwrapped
FEWEST_LINKED = 3  # sections, for a page to list them at its top
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
Images = Mapping[Figure, Mapping[str, bytes]]  # of figures that have been drawn already


def as_page(title: str, subtitle: str, blocks: Iterable[Block], images: Images, template: str = "page.html") -> str:
    blocks = list(blocks)
    ids: dict[Any, str] = {block: f"part-{at}" for at, block in enumerate(blocks) if _has_heading(block)}
    links = {ids[section]: section.title for section in ids} if len(ids) >= FEWEST_LINKED else {}
    parts = [as_html(block, images, anchor=ids.get(block, "")) for block in blocks]
    return TEMPLATES.get_template(template).render(title=title, subtitle=subtitle, links=links, blocks=parts)


def as_html(block: Block, images: Images | None = None, level: int = 2, anchor: str = "") -> Markup:
    match block:
        case Table():
            return _table(block)
        case Figure():
            return _figure(block.caption, (images or {}).get(block) or images_of(block, with_pdf=False))
        case Section():
            return _section(block, images, level, anchor)
        case Bullets() if block:
            return Markup("<ul>{}</ul>").format(Markup().join(map(Markup("<li>{}</li>").format, block)))
        case Code():
            return Markup("<pre>{}</pre>").format(block)
        case Lead():
            return Markup('<p class="lead">{}</p>').format(block)
        case str() if block:
            return Markup('<p class="note">{}</p>' if isinstance(block, Note) else "<p>{}</p>").format(block)
    return Markup()


def badge(text: str, tone: str = "") -> Markup:
    """A small label. The tone is "good", "bad" or plain."""
    return Markup('<span class="badge {}">{}</span>').format(tone, text)


def _has_heading(block: Block) -> bool:
    return isinstance(block, Section) and bool(block.title) and not block.folded


def _section(section: Section, images: Images | None, level: int, anchor: str) -> Markup:
    inside = Markup("\n").join(as_html(block, images, level + bool(section.title)) for block in section.blocks)
    if section.folded:
        return Markup("<details><summary>{}</summary>{}</details>").format(section.title, inside)
    target = Markup(' id="{}"').format(anchor) if anchor else ""
    return Markup("<h{0}{1}>{2}</h{0}>\n{3}").format(level, target, section.title, inside) if section.title else inside


def _figure(caption: str, images: Mapping[str, bytes]) -> Markup:
    def address(kind: str) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(images[kind]).decode()}"

    phone = (
        Markup('<source media="(max-width: 760px)" srcset="{}">').format(address("phone")) if "phone" in images else ""
    )
    html = '<figure><picture>{0}<img src="{1}" alt="{2}"></picture><figcaption>{2}</figcaption></figure>'
    return Markup(html).format(phone, address("svg"), caption)


def _least_width(column: Iterable[object]) -> int:
    """In characters: that of its longest word, or enough for any cell to take three lines."""
    texts = list(map(str, column))
    return 2 + max([len(word) for text in texts for word in text.split()] + [len(text) // 3 for text in texts])


def _table(table: Table) -> Markup:
    """On a phone, a wide table shows each row as a card."""
    cells = table.cells()
    is_wide = sum(map(_least_width, zip(table.headings, *cells, strict=True))) > PHONE_CHARACTERS
    rows = [[badge(str(cell), cell.tone) if cell.tone else str(cell) for cell in row] for row in cells]
    template = TEMPLATES.get_template("table.html")
    return Markup(template.render(columns=table.headings, rows=rows, caption=table.title, is_wide=is_wide))
