"""Checks what a release promises against the listings in docs/surface.

python tools/public_surface.py [--update] [rust] [python] [command]

Any difference fails, and --update rewrites the listings. A line that goes or changes is a break.
"""

import dataclasses
import html
import importlib
import inspect
import re
import subprocess
import sys
import typing
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Of the traits that the compiler implements by itself, these are the ones that programs rely on.
AUTO_TRAITS = re.compile(r"impl.* (Send|Sync) for ")


def run(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def plain(markup: str) -> str:
    markup = re.sub(r"<summary.*?</summary>", "", markup, flags=re.DOTALL)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).split())
    return re.sub(r",? \)", ")", text).replace("( ", "(").rstrip(",")


def rust() -> Iterator[str]:
    """rustdoc's pages show re-exports as users see them, and its JSON is not on stable Rust."""
    # With the Python package, the dependencies have the features that clippy has checked them with.
    packages = ["--package", "rastrum", "--package", "rastrum-python"]
    run("cargo", "doc", "--quiet", "--locked", "--no-deps", *packages)
    manifest = (ROOT / "Cargo.toml").read_text()
    yield "glam " + re.findall(r'(?m)^glam = \{ version = "(\d+\.\d+)', manifest)[0]
    folder = ROOT / "target/doc/rastrum"
    for link in re.findall(r'<li><a href="([^"#]+\.html)"', (folder / "all.html").read_text()):
        path, page = re.sub(r"\w+\.(\w+)\.html", r"\1", link), (folder / link).read_text()
        if path.startswith("experimental/"):
            continue
        if "rust-example-rendered" not in page.partition('class="section-header"')[0]:
            sys.exit(f"{path} has no example")
        yield from rust_item(path, page)


def rust_item(path: str, page: str) -> Iterator[str]:
    name = path.replace("/", "::")
    declaration = plain(re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL)[0])
    # What can grow is listed a member to a line, so that growing changes no line.
    if not declaration.startswith("#[non_exhaustive]"):
        yield f"{name}: {declaration}"
    else:
        yield f"{name}: {declaration.partition(' {')[0]}"
        members = re.findall(r'id="structfield\..*?<code>(.*?)</code>', page, re.DOTALL)
        yield from (f"{name}: {plain(member)}" for member in members)
        for variant in page.split('class="variant">')[1:]:
            header = re.findall(r'"code-header">(.*?)</h3>', variant, re.DOTALL)[0]
            fields = re.findall(r'class="sub-variant-field">.*?<code>(.*?)</code>', variant)
            yield f"{name}: {plain(header)}" + plain(f" {{ {', '.join(fields)} }}" * bool(fields))
    own, _, rest = page.partition('<h2 id="synthetic-implementations"')
    inherent, _, traits = own.partition('<h2 id="trait-implementations"')
    automatic = rest.partition('<h2 id="blanket-implementations"')[0]
    for section, level, wanted in [
        (inherent, 4, re.compile("pub ")),
        (traits, 3, re.compile("impl(?! StructuralPartialEq)")),
        (automatic, 3, AUTO_TRAITS),
    ]:
        headers = re.findall(f'<h{level} class="code-header">(.*?)</h{level}>', section, re.DOTALL)
        yield from (f"{name}: {line}" for line in map(plain, headers) if wanted.match(line))


def python() -> Iterator[str]:
    backends = str(importlib.import_module("rastrum._renderer").Backend).removeprefix("typing.")
    for module in map(importlib.import_module, ["rastrum", "rastrum.ray", "rastrum.torch"]):
        for name in module.__all__:
            for line in python_item(f"{module.__name__}.{name}", getattr(module, name)):
                yield from by_choice(line.replace("'Backend'", backends))


def by_choice(line: str) -> list[str]:
    """A line for each choice of a Literal, so that a new one changes no line."""
    found = re.search(r"Literal\[(.*?)\]", line)
    return [line.replace(found[1], it) for it in found[1].split(", ")] if found else [line]


def python_item(name: str, item: typing.Any) -> Iterator[str]:
    if not item.__doc__ and "__" not in name:
        sys.exit(f"{name} has no docstring")
    if typing.is_typeddict(item):
        for key, kind in item.__annotations__.items():
            yield f"{name}.{key}: {kind.__forward_arg__}"
    elif inspect.isclass(item):
        yield f"class {name}({item.__bases__[0].__name__})"
        protocols = re.compile(r"__(init|len|getitem|iter|dlpack\w*)__|[a-z]")
        # The class's docstring describes its fields. A default is no item of its own.
        declared = dataclasses.fields(item) if dataclasses.is_dataclass(item) else ()
        fields = [field.name for field in declared]
        yield from (f"{name}.{field}: property" for field in fields)
        for member in filter(protocols.match, vars(item)):
            if member not in fields:
                yield from python_item(f"{name}.{member}", getattr(item, member))
    elif callable(item):
        signature = inspect.signature(item)
        # Keywords have no order, and a new one breaks nothing.
        keywords = [it for it in signature.parameters.values() if it.kind == it.KEYWORD_ONLY]
        others = [it for it in signature.parameters.values() if it not in keywords]
        yield f"{name}{signature.replace(parameters=others)}"
        yield from (f"{name}(*, {keyword})" for keyword in keywords)
    else:
        yield f"{name}: property"


def command(*words: str) -> Iterator[str]:
    """Each subcommand, argument and option of the help, with its default and its choices."""
    if not words:
        run("cargo", "build", "--quiet", "--workspace", "--bins", "--tests")
    name, text = " ".join(["rastrum", *words]), run("target/debug/rastrum", *words, "-h")
    entries = r"(?m)^ {2,6}((?:-\w, )?--[\w-]+|[<\[]\S+)( <| \[<|\[=<)?(.*(?:\n {8,}.*)*)"
    yield name
    for entry, value, rest in re.findall(entries, text):
        about = " ".join(rest.split())
        if "(experimental)" in about:
            continue
        yield f"{name} {entry}{' VALUE' if value else ''}"
        # A default of several words is prose.
        yield from (f"{name} {entry} {it}" for it in re.findall(r"\[default: \S+\]", about))
        for choices in re.findall(r"\[(?:possible values|names): (.*?)\]", about):
            yield from (f"{name} {entry} {choice}" for choice in choices.split(", "))
    for section in re.findall(r"(?m)^Commands:\n((?:.+\n)+)", text):
        for word in re.findall(r"(?m)^  (?!help\b)(\S+)", section):
            yield from command(*words, word)


def agrees(listing: Path, found: set[str], update: bool) -> bool:
    listed = set(listing.read_text().splitlines()) if listing.exists() else set()
    for verdict, lines in ("broken", listed - found), ("new", found - listed):
        for line in sorted(lines):
            print(f"{listing.name}: {verdict}: {line}")
    if update:
        listing.write_text("".join(f"{line}\n" for line in sorted(found)))
    return update or found == listed


def main(arguments: set[str]) -> None:
    surfaces: dict[str, Callable[[], Iterator[str]]] = {
        "rust": rust,
        "python": python,
        "command": command,
    }
    if not arguments <= {*surfaces, "--update"}:
        sys.exit(__doc__)
    verdicts = [
        agrees(ROOT / f"docs/surface/{name}.txt", set(surfaces[name]()), "--update" in arguments)
        for name in sorted(arguments - {"--update"} or surfaces)
    ]
    if not all(verdicts):
        sys.exit("the public surface has changed: if that is meant, run this with --update")


if __name__ == "__main__":
    main(set(sys.argv[1:]))
