import base64
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps, ImageSequence, PngImagePlugin

from tipbench.play.decisions.images import ORIENTATION, without_metadata

LABEL = b"malignant"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def labelled(kind, frames=1, **options):
    pixels = np.random.default_rng(0).integers(256, size=(frames, 24, 40, 3), dtype=np.uint8)
    first, *rest = map(Image.fromarray, pixels)
    exif, text, file = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif[0x010E], exif[ORIENTATION] = LABEL.decode(), 6
    text.add_text("Title", LABEL.decode())
    options |= {"exif": exif, "pnginfo": text, "comment": LABEL, "xmp": LABEL, "icc_profile": PROFILE}
    first.save(file, kind, save_all=bool(rest), append_images=rest, **options)
    assert LABEL in file.getvalue()
    return file.getvalue() + LABEL


def seen(file):
    with Image.open(io.BytesIO(file)) as picture:
        frames = [ImageOps.exif_transpose(frame).convert("RGBA") for frame in ImageSequence.Iterator(picture)]
        return [(frame.size, frame.tobytes()) for frame in frames], picture.info.get("icc_profile")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {"frames": frames}) for kind in ("PNG", "GIF", "WEBP") for frames in (1, 3)),
        ("JPEG", {}),
        ("JPEG", {"progressive": True, "restart_marker_blocks": 1}),
    ],
)
def test_an_image_loses_its_metadata_and_looks_the_same(kind, options):
    file = labelled(kind, **options)
    clean = without_metadata(file)
    assert LABEL not in clean
    assert seen(clean) == seen(file)


def test_a_drawing_loses_all_that_is_not_drawn():
    file = f"""<?xml version="1.0"?><!-- malignant -->
    <svg xmlns="http://www.w3.org/2000/svg" xmlns:e="urn:editor" e:docname="malignant.svg" aria-label="malignant">
      <title>malignant</title><desc>malignant</desc><metadata>malignant</metadata><e:view>malignant</e:view>
      <style>/* malignant */.red {{fill: red}}</style><use href="#spot"/><!-- malignant -->
      <g id="malignant" data-label="malignant"><circle id="spot" class="red" r="3"/><text>2 mm</text></g>
      <style><![CDATA[/* malignant */]]></style><rect style="fill: blue/* malignant */"/>
      <image href="data:image/png;base64,{base64.b64encode(labelled("PNG")).decode()}"/>
    </svg>"""
    clean = without_metadata(file.encode(), is_svg=True)
    drawing = ElementTree.fromstring(clean)
    assert LABEL not in clean + base64.b64decode(drawing.find("{*}image").get("href").partition(",")[2])
    assert drawing.find(".//{*}circle").attrib == {"id": "spot", "class": "red", "r": "3"}
    assert drawing.findtext(".//{*}text") == "2 mm"
    assert drawing.findtext("{*}style") == ".red {fill: red}"
    assert drawing.find("{*}rect").get("style") == "fill: blue"
