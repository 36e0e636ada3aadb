"""An item's image without its metadata, which may hold the answer. Nothing is encoded again, so no pixel changes."""

import base64
import io
import re
import struct
import zlib
from collections.abc import Iterator
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import PIL.Image

from tipbench.envs.decisions.items import Image

BROWSERS_SHOW = ("PNG", "JPEG", "GIF", "WEBP")
ORIENTATION, EXIF = 0x0112, b"Exif\0\0"
PNG_KEPT = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT acTL fcTL fdAT".split()
WEBP_KEPT = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
JPEG_KEPT = (b"ICC_PROFILE\0", b"Adobe")  # of the applications' segments, those that give the colours
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # one that starts a segment, or ends the image
GIF_KEPT = (b"\x2c", b"\x21\xf9", b"\x21\xff\x0bNETSCAPE2.0", b"\x21\xff\x0bICCRGBG1")  # a frame, delay, loop, colours
SVG_DRAWN = (None, *(f"http://www.w3.org/{name}" for name in ("2000/svg", "1999/xlink", "1999/xhtml", "2000/xmlns/")))
SVG_DROPPED = re.compile(r"title|desc|metadata|script|(aria|data)-.*")  # elements and attributes
CSS_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
UNREADABLE = (OSError, SyntaxError, ValueError, IndexError, struct.error, ExpatError, PIL.Image.DecompressionBombError)


def as_sent(image: Image) -> bytes:
    return without_metadata(image.path.read_bytes(), image.path.suffix.lower() == ".svg")


def without_metadata(file: bytes, is_svg: bool = False) -> bytes:
    """The colour profile and the orientation stay, since they change what is seen."""
    if is_svg:
        return _svg(file)
    with PIL.Image.open(io.BytesIO(file), formats=BROWSERS_SHOW) as picture:
        kind, stated, kept = picture.format, PIL.Image.Exif(), PIL.Image.Exif()
        stated.load(picture.info.get("exif", b""))
        picture.verify()
    if stated.get(ORIENTATION) in range(2, 9):
        kept[ORIENTATION] = stated[ORIENTATION]
    exif = kept.tobytes().removeprefix(EXIF) if kept else b""
    if kind == "GIF":
        return b"".join(_gif(file))
    return _webp(file, exif) if kind == "WEBP" else b"".join((_png if kind == "PNG" else _jpeg)(file, exif))


def _png(file: bytes, exif: bytes) -> Iterator[bytes]:
    yield file[:8]
    start, name = 8, b""
    while start < len(file) and name != b"IEND":
        name, end = file[start + 4 : start + 8], start + 12 + int.from_bytes(file[start : start + 4])
        if name in PNG_KEPT:
            yield file[start:end]
        if name == b"IHDR" and exif:
            yield len(exif).to_bytes(4) + b"eXIf" + exif + zlib.crc32(b"eXIf" + exif).to_bytes(4)
        start = end


def _jpeg(file: bytes, exif: bytes) -> Iterator[bytes]:
    yield file[:2]
    if exif:
        yield b"\xff\xe1" + (len(EXIF + exif) + 2).to_bytes(2) + EXIF + exif
    end = 2
    while (marker := JPEG_MARKER.search(file, end)) and marker[0] != b"\xff\xd9":
        start = marker.start()
        yield file[end:start]  # the pixels, after the header of a scan
        end = start + 2 + int.from_bytes(file[start + 2 : start + 4])
        if file.startswith(b"JFIF\0", start + 4):  # less its thumbnail
            yield b"\xff\xe0\x00\x10" + file[start + 4 : start + 16] + bytes(2)
        elif file[start + 1] < 0xE0 or file.startswith(JPEG_KEPT, start + 4):
            yield file[start:end]
    yield file[end : marker.end() if marker else None]


def _webp(file: bytes, exif: bytes) -> bytes:
    body, start = bytearray(b"WEBP"), 12
    while start < min(len(file), 8 + int.from_bytes(file[4:8], "little")):
        size = int.from_bytes(file[start + 4 : start + 8], "little")
        end = start + 8 + size + size % 2
        if file[start : start + 4] in WEBP_KEPT:
            body += file[start:end]
        start = end
    if body[4:8] == b"VP8X":  # whose flags say whether there is EXIF (8) or XMP (4)
        body[12] = body[12] & ~12 | 8 * bool(exif)
        body += exif and b"EXIF" + len(exif).to_bytes(4, "little") + exif
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def _gif(file: bytes) -> Iterator[bytes]:
    def palette(flags: int) -> int:
        return 6 << (flags & 7) if flags & 128 else 0

    start = 13 + palette(file[10])
    yield file[:start]
    while file.startswith((b"\x21", b"\x2c"), start):
        end = start + (11 + palette(file[start + 9]) if file[start] == 0x2C else 2)
        while file[end]:
            end += 1 + file[end]
        if file.startswith(GIF_KEPT, start):
            yield file[start : end + 1]
        start = end + 1
    yield b"\x3b"


def _svg(file: bytes) -> bytes:
    root = minidom.parseString(file).documentElement
    assert root is not None
    elements = [root, *root.getElementsByTagName("*")]
    selected = set(re.findall(r"[#.]([\w-]+)|([\w-]+)\.(?:begin|end)", root.toxml()))
    used = {name for names in selected for name in names}
    for element in elements:
        for child in list(element.childNodes):
            is_note = child.nodeType in (child.COMMENT_NODE, child.PROCESSING_INSTRUCTION_NODE)
            if is_note or (isinstance(child, minidom.Element) and not _is_drawn(child)):
                element.removeChild(child)
            elif element.localName == "style" and isinstance(child, minidom.Text):
                child.data = CSS_COMMENT.sub("", child.data)
        for attribute in list(element.attributes.values()):
            name, value = attribute.name, attribute.value
            is_idle_name = name in ("id", "class") and used.isdisjoint(re.findall(r"[\w-]+", value))
            if is_idle_name or not (_is_drawn(attribute) or name == "xml:space"):
                element.removeAttribute(name)
            elif name == "style":
                attribute.value = CSS_COMMENT.sub("", value)
            elif inner := re.fullmatch(r"(data:image/(png|jpeg|gif|webp|svg\+xml);base64,)(.*)", value, re.DOTALL):
                clean = without_metadata(base64.b64decode(inner[3]), inner[2] == "svg+xml")
                attribute.value = inner[1] + base64.b64encode(clean).decode()
    return root.toxml().encode()


def _is_drawn(node: minidom.Element | minidom.Attr) -> bool:
    return node.namespaceURI in SVG_DRAWN and not SVG_DROPPED.fullmatch(node.localName or "")
