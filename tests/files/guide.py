"""Follows a page of the guide as its reader would, for the tests and for the guide's pictures.

| Block | What is done with it |
| Any, after "Save this as `NAME`" | It is written to that file. |
| `diff`, after a file's name | It is applied to that file. |
| `sh` | Each line runs, and must exit with 0 unless it ends in `# exits with N`. |
| `python` | It runs, with the names of the page's earlier blocks. |
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from command import COMMAND, ROOT

# The tests of installing and of the viewer cover these.
NOT_RUN = ("pip install ", "rastrum view ")
PROGRAMS = {"rastrum": COMMAND, "python": sys.executable}


def blocks(page: str) -> list[tuple[str, str, str]]:
    """The paragraph before each block of code, its language and its text."""
    parts = re.split(
        r"```(\w+)\n(.*?)```", (ROOT / "docs/guide" / page).read_text(), flags=re.DOTALL
    )
    paragraphs = [" ".join(prose.strip().split("\n\n")[-1].split()) for prose in parts[:-1:3]]
    return list(zip(paragraphs, parts[1::3], parts[2::3], strict=True))


@dataclass
class Reader:
    folder: Path
    edits: dict[str, str] = field(default_factory=dict)  # patterns in the code, and what to put
    printed: list[str] = field(default_factory=list)  # by each command
    names: dict[str, object] = field(default_factory=dict)  # of the Python blocks

    def __post_init__(self) -> None:
        for name in ("scenes", "examples"):
            (self.folder / name).symlink_to(ROOT / name)

    def follow(self, page: str, stop: int | None = None) -> None:
        for paragraph, language, code in blocks(page)[:stop]:
            code = code.replace("\\\n", "")
            for pattern, replacement in self.edits.items():
                code = re.sub(pattern, replacement, code)
            files = re.findall(r"`(\w+\.(?:py|cu|toml))`", paragraph)
            if re.search(r"[Ss]ave (this|it) as `", paragraph):
                (self.folder / files[-1]).write_text(code)
            elif language == "diff" and files:
                self.patch(self.folder / files[-1], code)
            elif language == "python":
                self.run_python(code)
            elif language == "sh":
                for line in code.splitlines():
                    if not line.startswith(NOT_RUN):
                        self.run(line)

    def run(self, line: str) -> str:
        line, _, code = line.partition("  # exits with ")
        line = re.sub(
            r"(?:^|(?<= -- ))(rastrum|python)(?= )",
            lambda word: shlex.quote(str(PROGRAMS[word[0]])),
            line,
        )
        ran = subprocess.run(
            ["bash", "-c", line], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.printed.append(ran.stdout + ran.stderr)
        assert ran.returncode == int(code or 0), f"{line}\n{self.printed[-1]}"
        return self.printed[-1]

    def run_python(self, code: str) -> None:
        before = Path.cwd()
        os.chdir(self.folder)
        try:
            exec(code, self.names)
        finally:
            os.chdir(before)

    @staticmethod
    def patch(path: Path, diff: str) -> None:
        lines = diff.splitlines(keepends=True)
        old, new = ("".join(it[1:] for it in lines if it[0] != other) for other in "+-")
        text = path.read_text()
        assert text.count(old) == 1, f"{path.name} must hold this once:\n{old}"
        path.write_text(text.replace(old, new))
