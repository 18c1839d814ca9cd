#!/usr/bin/env bash
# Installs the last commit in each way that docs/reference/installing.md gives, outside the checkout, and
# renders the demo scene with each copy.
set -euo pipefail

usage() {
    cat <<'END'
usage: check_install.sh [--quick] [--keep FOLDER] [WAY]...

With no way, checks all five.

  lite      the README's first command
  git       cargo install from a git URL
  crates    the command and a program that uses the library, from the files of cargo package
  wheel     a manylinux wheel, run here and with the oldest Python and glibc that it is for;
            needs micromamba
  pip-git   pip install from a git URL

  --quick           builds without optimisation
  --keep FOLDER     copies the wheel there
  CARGO_TARGET_DIR  the build folder, which all ways share (default: target/install)
END
}

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
url=file://$checkout
commit=$(git -C "$checkout" rev-parse HEAD)
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-$checkout/target/install}")
export CARGO_TARGET_DIR
WHEEL_TOOLS=(maturin==1.17.3 ziglang==0.17.1 auditwheel==6.8.2 patchelf)
OLDEST_PYTHON=3.10
OLDEST_GLIBC=2.17
# The linker is among these tools, and cargo builds everything again if its path changes.
builder=$CARGO_TARGET_DIR/wheel-tools
keep=
lighting=()

clone() {
    git clone -q "$checkout" source
    git -C source checkout -q "$commit"
}

# The demo scene fills much of its image, so an empty one is smaller than this.
check_picture() {
    [[ $(head -c 4 "$1" | tail -c 3) == PNG && $(wc -c <"$1") -gt 10000 ]]
}

check_command() {
    "$1" render --size 320x180 "${lighting[@]}" -o command.png
    check_picture command.png
    "$1" completions bash | bash -n
    "$1" view --help >/dev/null
    # A batch starts the command again, as its workers.
    mkdir -p models
    printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >models/triangle.obj
    "$1" batch models --out dataset --size 64x64
    [[ -s dataset/triangle/color_000.png ]]
    rm -r command.png dataset
}

# check_python INTERPRETER: the package and the command that are installed for it.
check_python() {
    check_command "$(dirname "$1")/rastrum"
    "$1" - <<'END'
import rastrum

scene = rastrum.load("builtin:demo")
color = rastrum.Renderer(scene).render(rastrum.Cameras.around(scene), size=(64, 64))["color"]
assert color.shape[1:] == (64, 64, 4) and color.std() > 0, color.shape
END
}

check_in_new_environment() {
    python3 -m venv environment
    environment/bin/pip install -q "$1"
    check_python environment/bin/python
}

# conda-forge has CentOS 7's glibc. A copy of Python is made to load that in place of the system's.
check_on_old_system() {
    local old=$PWD/old
    local glibc=$old/x86_64-conda-linux-gnu/sysroot/lib64
    micromamba create -qy -p "$old" -c conda-forge --override-channels \
        "python=$OLDEST_PYTHON" "sysroot_linux-64=$OLDEST_GLIBC" numpy pip
    "$builder/bin/patchelf" --set-interpreter "$glibc/ld-linux-x86-64.so.2" --force-rpath \
        --set-rpath "$glibc:$old/lib" --output "$old/bin/old-python" "$old/bin/python$OLDEST_PYTHON"
    chmod +x "$old/bin/old-python"
    [[ $("$old/bin/old-python" -c 'import os; print(os.confstr("CS_GNU_LIBC_VERSION"))') == "glibc $OLDEST_GLIBC" ]]
    "$old/bin/old-python" -m pip install -q --no-index "$1"
    check_python "$old/bin/old-python"
}

from_lite() {
    clone
    cd source
    cargo run --release --locked -p rastrum-lite -- render -o out.png
    check_picture out.png
    for line in view "render --backend wgpu -o refused.png"; do
        local status=0
        # shellcheck disable=SC2086 # The line is several words.
        "$CARGO_TARGET_DIR/release/rastrum-lite" $line 2>refusal.txt || status=$?
        ((status == 2))
        grep "cargo install" refusal.txt
    done
}

from_git() {
    cargo install --locked --root . --git "$url" --rev "$commit" rastrum-cli
    check_command bin/rastrum
}

# The packages are not in a registry, so they stand in for it as the members of a workspace.
from_crates() {
    clone
    (cd source && cargo package --locked --no-verify --target-dir ../made \
        --workspace --exclude rastrum-diff --exclude rastrum-lite --exclude rastrum-python \
        --exclude rastrum-tests --exclude xtask)
    mkdir -p crates/user/src
    printf '[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n[patch.crates-io]\n' >Cargo.toml
    for package in made/package/*.crate; do
        tar -xzf "$package" -C crates
        local folder
        folder=$(basename "$package" .crate)
        [[ $folder == rastrum-cli-* ]] || echo "${folder%-*}.path = \"crates/$folder\"" >>Cargo.toml
    done
    # With the same profiles, what `cargo install` built of other people's crates serves again.
    sed -n '/^\[profile\.release\]/,$p' source/Cargo.toml >>Cargo.toml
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
    python3 -m venv "$builder"
    "$builder/bin/pip" install -q "${WHEEL_TOOLS[@]}"
    (cd source && PATH=$builder/bin:$PATH maturin build --release --zig \
        --compatibility manylinux2014 --out ../wheels)
    rm -rf source
    local wheel=("$PWD"/wheels/*.whl)
    [[ -z $keep ]] || install -Dm644 -t "$keep" "${wheel[0]}"
    "$builder/bin/auditwheel" show "${wheel[0]}" | tee audit.txt
    tr '\n' ' ' <audit.txt | grep -q "platform tag: *\"manylinux_${OLDEST_GLIBC/./_}_"
    check_in_new_environment "${wheel[0]}"
    check_on_old_system "${wheel[0]}"
}

from_pip_git() {
    check_in_new_environment "git+$url@$commit"
}

ways=()
while (($#)); do
    case $1 in
    # Without optimisation the demo's shadows take minutes.
    --quick) export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 && lighting=(--lighting direct) ;;
    --keep) keep=$(realpath -m "${2:?--keep needs a folder}") && shift ;;
    lite | git | crates | wheel | pip-git) ways+=("$1") ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
    shift
done
((${#ways[@]})) || ways=(lite git crates wheel pip-git)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for way in "${ways[@]}"; do
    echo "== $way"
    mkdir "$scratch/$way"
    cd "$scratch/$way"
    "from_${way/-/_}"
    echo "== $way works"
done
