"""The manual is true: its examples run, its links lead somewhere, and its reference is whole."""

import ast
import re
from pathlib import Path

import pytest

import tipbench

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)


def read(path):
    return path.read_text(encoding="utf-8")


def examples(page):
    """Each Python block, with the number of lines above it."""
    text = read(page)
    return [(text.count("\n", 0, block.start(2)), block[2]) for block in FENCED.finditer(text) if block[1] == "python"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", read(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_python_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # one job, since each child process starts afresh
    names = {"__name__": "__main__"}
    for lines_above, code in examples(page):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        exec(compile("\n" * lines_above + code, page, "exec"), names)
    for results in tmp_path.rglob("results.csv"):  # a failed cell doesn't raise
        assert set(tipbench.read_results(results.parent)["status"]) == {"ok"}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", read(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_api_reference_has_a_line_for_every_public_name():
    stub = ast.parse(read(ROOT / "src/tipbench/__init__.pyi"))
    public = [alias.asname for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names]
    assert sorted(re.findall(r"^- `(\w+)`", read(ROOT / "docs/api.md"), re.M)) == sorted(public)


def test_the_citation_and_the_changelog_are_of_this_version():
    assert f"\nversion: {tipbench.__version__}\n" in read(ROOT / "CITATION.cff")
    assert re.search(r"^## (.*)", read(ROOT / "CHANGELOG.md"), re.M)[1] == tipbench.__version__
