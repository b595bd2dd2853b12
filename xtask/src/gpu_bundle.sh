#!/usr/bin/env bash
# Runs the GPU tests and benchmarks in this folder, and prints a line for each.
#
#     ./run [--first | --rehearse] [LOGS [SCENES]]
#
# The most telling tests and the headline benchmarks come first, and are cut off so as to end within five minutes.
# --first stops after those. --rehearse runs every step on small inputs or a few tests, with no limit on time, to show on a machine with
# no GPU that the bundle works.
#
# The full output of each step goes to the folder LOGS (default: ./logs). bench-gpu-draw draws the SVG files in the
# folder SCENES (default: one small example).
set -uo pipefail
mode=
[[ ${1:-} == --first || ${1:-} == --rehearse ]] && mode=$1 && shift
scenes=$(realpath "${2:-$(dirname "$0")/examples}") || exit 2
mkdir -p "${1:-logs}" && logs=$(realpath "${1:-logs}") && cd "$(dirname "$0")" || exit 2
status=0

programs=$(mktemp -d "$logs/programs.XXXXXX") || exit 2
trap 'rm -r "$programs"' EXIT
tar -xJf programs.tar.xz -C "$programs" 2>/dev/null || python3 -m tarfile -e programs.tar.xz "$programs" || exit 2
cp -r examples "$programs" && cd "$programs" || exit 2
export PATH=$programs:$PATH PYTHONPATH=$programs/python${PYTHONPATH:+:$PYTHONPATH}

# step NAME SECONDS PATTERN COMMAND...: runs the command, and shows the lines of its output that match the pattern.
step() {
    local name=$1 seconds=$2 pattern=$3 result=ok start=$SECONDS
    shift 3
    [[ $mode == --rehearse ]] && seconds=0
    timeout --kill-after 5 "$seconds" "$@" >"$logs/$name.log" 2>&1
    case $? in
    0) ;;
    124) result=CUT status=1 ;;
    *) result=FAILED status=1 ;;
    esac
    printf '%-16s %-6s %4d s  ' "$name" "$result" $((SECONDS - start))
    { grep -E "$pattern" "$logs/$name.log" || tail -n 1 "$logs/$name.log"; } | sed '2,$s/^/                                /'
}

# python_step MODULES NAME ...: the same, if the python3 on the path has those modules.
python_step() {
    if python3 -c "import $1" 2>/dev/null; then step "${@:2}"; else printf '%-16s skipped: python3 needs %s\n' "$2" "$1"; fi
}

tests='^test result|\.\.\. FAILED$|^CUDA stand-in'
goals='geomean|not measured|^Error'
telling=(activity:: fills::polygons_have gpu::a_resident gpu::frames_that_overflow random_scenes::)
twins=() sample=() drawing=() masks=()
[[ -f twins/saxpy.fatbin ]] && twins=(--twins twins)
if [[ $mode == --rehearse ]]; then
    export DRYPOINT_REHEARSAL=1
    # A software driver takes seconds to build each variant of the drawing kernels, so few are used.
    telling=(activity::a_steady) drawing=(activity::a_picture) masks=(vertices_are_not_cut)
    sample=(--every 20)
fi

# The limits of the first part add up to 290 s.
step devices 15 '^[a-z]+:[0-9]+  ' drypoint devices
step first-kernels 40 "$tests" test-device activity:: commands:: memory:: lowering::subgroups lowering::cuda lowering::memory
step first-frames 50 "$tests" test-engine "${telling[@]}"
step bench-gpu-draw 80 "$goals" bench-gpu-draw "$scenes"
step bench-lower 35 "$goals" xtask bench lower --gpu-only "${twins[@]}"
step bench-dispatch 55 "$goals" bench-runtime "$(awk '/^[a-z]+:0  / { print $1; exit }' "$logs/devices.log")"
python_step 'numpy, pytest' dlpack 15 'passed|failed|error' python3 -m pytest -p no:cacheprovider python/tests/test_dlpack.py

if [[ $mode != --first ]]; then
    python_step 'cv2, exactextract, geopandas, pycocotools, rasterio' bench-mask 300 '^mask-gpu|^Error' xtask bench mask --gpu-only python/mask.py
    # Each example's header has its command, indented.
    step examples 120 '^all ran|^error' bash -ec 'cd examples
        for kernel in *.comp *.frag; do sed -n "s|^//     ||p" "$kernel" | bash -e; done
        echo all ran'
    step test-device 600 "$tests" test-device
    step test-engine 600 "$tests" test-engine "${drawing[@]}"
    step test-mask 600 "$tests" test-mask "${masks[@]}"
    step bench-runtime 600 "$goals" bench-runtime
    [[ -d piglit ]] && step conformance 600 '%|^Error' xtask conformance compute piglit "${sample[@]}"
fi
echo "The full output is in $logs"
exit $status
