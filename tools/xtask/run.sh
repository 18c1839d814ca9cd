#!/usr/bin/env bash
# Tests and times Rastrum on a machine with an NVIDIA GPU and NVRTC. It needs no Rust.
set -uo pipefail

usage() {
    cat <<'END'
usage: run.sh [STEP[=ARGUMENTS]]...

With no step, runs the first six. A step that fails does not stop the next.

  doctor      rastrum doctor
  tests       the tests with "gpu" in their name, or those that ARGUMENTS select
  memcheck    the sanitizer tests, or those that ARGUMENTS select, under compute-sanitizer
  racecheck   likewise
  bench       rastrum bench on the hybrid pipeline, with any further ARGUMENTS
  bench-tiled likewise on the tiled pipeline
  initcheck, synccheck   two more of compute-sanitizer's tools
  unpack      only unpacks the programs and the data, as every step does

  RASTRUM_TEST_DATA  the folder that holds bench/ (default: the bundle's own copy)
  RESULTS            the folder for each step's output (default: results/ in the bundle)
  STEP_SECONDS       the time limit of each step (default: 180)

Example: run.sh tests='conformance:: --skip emu-' bench='--only sponza'
END
}

bundle=$(cd "$(dirname "$0")" && pwd)
results=${RESULTS:-$bundle/results}

unpack() {
    for program in rastrum suite; do
        if [[ -f $bundle/$program.gz ]]; then gunzip -f "$bundle/$program.gz" || return; fi
        chmod +x "$bundle/$program" || return
    done
    if [[ -f $bundle/data.tar.gz && ! -d $bundle/data ]]; then
        mkdir "$bundle/data" && tar -xzf "$bundle/data.tar.gz" -C "$bundle/data" || return
    fi
    mkdir -p "$results"
}

limited() {
    timeout --kill-after=5 "${STEP_SECONDS:-180}" "$@"
}

# Fails if the arguments select no test, which the test binary counts as a pass.
selects_tests() {
    [[ -n $("$bundle/suite" --list "$@") ]] || { echo "no test matches: $*"; return 1; }
}

run_step() {
    local step=$1
    shift
    case $step in
    unpack) ;;
    doctor) limited "$bundle/rastrum" doctor "$@" ;;
    tests) selects_tests "${@:-gpu}" && limited "$bundle/suite" "${@:-gpu}" ;;
    *check)
        selects_tests "${@:-sanitizer::}" &&
            limited compute-sanitizer --tool "$step" --error-exitcode 1 --print-limit 20 \
                "$bundle/suite" --test-threads 1 "${@:-sanitizer::}"
        ;;
    bench) bench --pipeline hybrid "$@" ;;
    bench-tiled) bench --pipeline tiled "$@" ;;
    esac
}

bench() {
    limited "$bundle/rastrum" bench --scenes "$RASTRUM_TEST_DATA/bench/scenes" --backend cuda "$@"
}

(($#)) || set -- doctor tests memcheck racecheck bench bench-tiled
for request; do
    case ${request%%=*} in
    unpack | doctor | tests | memcheck | racecheck | initcheck | synccheck | bench | bench-tiled) ;;
    -h | --help) usage; exit 0 ;;
    *) usage >&2; exit 2 ;;
    esac
done

unpack || exit 2
RASTRUM_TEST_DATA=$(realpath -m "${RASTRUM_TEST_DATA:-$bundle/data}")
export RASTRUM_TEST_DATA RASTRUM_REQUIRE=${RASTRUM_REQUIRE:-gpu,nvrtc}

status=0
summary=()
for request; do
    step=${request%%=*}
    arguments=()
    [[ $request == *=* ]] && read -ra arguments <<<"${request#*=}"
    echo "== $request"
    SECONDS=0
    # Passing tests go to the log alone, so that failures and skips stand out.
    run_step "$step" "${arguments[@]}" 2>&1 | tee -a "$results/$step.log" |
        grep --line-buffered -v '^test .* ok$'
    case ${PIPESTATUS[0]} in
    0) verdict=passed ;;
    124 | 137) verdict='TIMED OUT' status=1 ;;
    *) verdict=FAILED status=1 ;;
    esac
    summary+=("$request: $verdict after $SECONDS s")
done
printf '%s\n' '== summary' "${summary[@]}"
exit $status
