"""Every relative link in the repository's Markdown leads to a file, and to a heading in it."""

import re
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^]]+\]: +(\S+)|(?:src|href)=\"([^\"]+)", re.MULTILINE)


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub names them: a repeated heading gets a number."""
    headings = re.findall(r"^#+ +(.*?) *$", prose(page), re.MULTILINE)
    texts = (re.sub(r"\]\([^)]*\)", "", heading).lower() for heading in headings)
    names = Counter(re.sub(r"[^\w\- ]", "", text).replace(" ", "-") for text in texts)
    return {f"{name}-{i}" if i else name for name, count in names.items() for i in range(count)}


def broken_links(page: Path, root: Path) -> list[str]:
    def resolves(link: str) -> bool:
        path, _, anchor = unquote(link).partition("#")
        target = (page.parent / path).resolve() if path else page
        if not (target.exists() and target.is_relative_to(root)):
            return False
        return not anchor or target.suffix != ".md" or anchor in anchors(target)

    links = map("".join, LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))))
    return [link for link in links if not re.match(r"[a-z]+:", link) and not resolves(link)]


def test_every_link_resolves() -> None:
    root = ROOT.resolve()
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    names = subprocess.check_output(command, cwd=root, text=True).splitlines()
    assert "README.md" in names
    assert [f"{name}: {link}" for name in names for link in broken_links(root / name, root)] == []


def test_broken_links_are_found(tmp_path: Path) -> None:
    root = tmp_path.resolve() / "repository"
    root.mkdir()
    (tmp_path / "outside.md").write_text("")
    (root / "other.md").write_text("# The `a-b` stage, twice\n## Same\n## Same\n```\n# Code\n```\n")
    good = ["other.md#the-a-b-stage-twice", "other.md#same-1", "#own", "https://example.org/x"]
    bad = ["none.md", "other.md#same-2", "other.md#code", "#same", "../outside.md"]
    page = root / "page.md"
    page.write_text("# Own\n`f[0](x)`\n" + "".join(f"[`a`]({link})\n" for link in good + bad))
    assert broken_links(page, root) == bad
