#!/usr/bin/env bash
# Installs the last commit in each way that docs/reference/installing.md gives, outside the checkout, and
# renders the demo scene with each copy.
set -euo pipefail

usage() {
    cat <<'END'
usage: check_install.sh [--quick] [WAY]...

With no way, checks all four.

  git       cargo install from a git URL
  crates    the command and a program that uses the library, from the files of cargo package
  wheel     a wheel, installed into a new virtual environment
  pip-git   pip install from a git URL

  --quick           builds without optimisation
  CARGO_TARGET_DIR  the build folder, which all ways share (default: target/install)
END
}

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
url=file://$checkout
commit=$(git -C "$checkout" rev-parse HEAD)
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$checkout/target/install}")
export CARGO_TARGET_DIR

clone() {
    git clone -q "$checkout" source
    git -C source checkout -q "$commit"
}

# The demo scene fills much of its image, so an empty one is smaller than this.
check_picture() {
    [[ $(head -c 4 "$1" | tail -c 3) == PNG && $(wc -c <"$1") -gt 10000 ]]
}

check_command() {
    "$1" render --size 320x180 -o command.png
    check_picture command.png
    "$1" completions bash | bash -n
}

check_python() {
    python3 -m venv environment
    environment/bin/pip install -q "$1"
    rm -rf source
    environment/bin/python - <<'END'
import rastrum

scene = rastrum.load("builtin:demo")
color = rastrum.Renderer(scene).render(rastrum.Cameras.around(scene), size=(64, 64))["color"]
assert color.shape[1:] == (64, 64, 4) and color.std() > 0, color.shape
END
}

from_git() {
    cargo install --locked --root . --git "$url" --rev "$commit" rastrum-cli
    check_command bin/rastrum
}

# The packages are not in a registry, so they stand in for it as the members of a workspace.
from_crates() {
    clone
    (cd source && cargo package --locked --no-verify --target-dir ../made \
        --workspace --exclude rastrum-diff --exclude rastrum-tests --exclude xtask)
    mkdir -p crates/user/src
    printf '[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n[patch.crates-io]\n' >Cargo.toml
    for package in made/package/*.crate; do
        tar -xzf "$package" -C crates
        local folder
        folder=$(basename "$package" .crate)
        [[ $folder == rastrum-cli-* ]] || echo "${folder%-*}.path = \"crates/$folder\"" >>Cargo.toml
    done
    mv source/Cargo.lock .
    rm -rf source
    printf '[package]\nname = "user"\nedition = "2024"\n[dependencies]\nrastrum = "*"\n' \
        >crates/user/Cargo.toml
    cat >crates/user/src/main.rs <<'END'
use rastrum::{Output, Renderer, Settings, Viewpoint};

fn main() -> rastrum::Result<()> {
    let scene = rastrum::load(rastrum::DEMO_SCENE, &Default::default())?.scene;
    let (mut renderer, mut settings) = (Renderer::new()?, Settings::default());
    settings.size = "320x180".parse()?;
    let cameras = Viewpoint::default().frame(&scene, settings.size)?;
    renderer.set_scene(scene)?;
    renderer.draw(&cameras, &settings)?;
    let color = renderer.read(Output::Color, 0)?;
    rastrum::save("library.png", &color, Output::Color, &Default::default())
}
END
    cargo build --release --package rastrum-cli --package user
    check_command "$CARGO_TARGET_DIR/release/rastrum"
    "$CARGO_TARGET_DIR/release/user"
    check_picture library.png
}

from_wheel() {
    clone
    python3 -m venv builder
    builder/bin/pip wheel -q --no-deps --wheel-dir wheels ./source
    check_python wheels/*.whl
}

from_pip_git() {
    check_python "git+$url@$commit"
}

ways=()
for argument; do
    case $argument in
    --quick) export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 ;;
    git | crates | wheel | pip-git) ways+=("$argument") ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
done
((${#ways[@]})) || ways=(git crates wheel pip-git)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for way in "${ways[@]}"; do
    echo "== $way"
    mkdir "$scratch/$way"
    cd "$scratch/$way"
    "from_${way/-/_}"
    echo "== $way works"
done
