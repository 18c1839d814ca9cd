#!/usr/bin/env bash
# Fills `written`. `rastrum` must be a build of commit c06dfa4.
set -euo pipefail
cd "$(dirname "$0")"
mkdir -p written/{references,cameras,shaders}

rastrum test inputs/suite.toml --update
rastrum bench bench/workloads.json --only layers,slivers --backend cpu --size 32x18 --frames 1 \
    --warmups 0 --save-json written/bench.json --save-ids written/bench

# Writes a camera file, and then the ids that are seen through it.
cameras() {
    local render=(rastrum render inputs/scene.toml --backend cpu --save "triangle=written/cameras/$1-{view}.npy")
    "${render[@]}" "${@:2}" --save-cameras "written/cameras/$1.json"
    "${render[@]}" --cameras "written/cameras/$1.json"
}
cameras orbit --views orbit:2 --size 24x16
cameras ortho --eye 0,4,12 --ortho 12 --far 40 --size 24x16
cameras fisheye --cameras inputs/fisheye.json
cameras lenses --cameras inputs/lenses.json

for shader in examples/shaders/*.cu; do
    name=written/shaders/$(basename "$shader" .cu)
    rastrum render inputs/scene.toml --camera front --size 24x16 --emulate --shading unlit \
        --shader "$shader" -o "$name.png" --save "depth=$name.npy"
done
