#!/usr/bin/env bash
# Runs every GPU test, example and benchmark in this folder, and prints a line for each.
#
#     ./run [LOGS [SCENES]]
#
# The full output of each step goes to the folder LOGS (default: ./logs). bench-gpu-draw draws the SVG files in the
# folder SCENES (default: one small example).
set -uo pipefail
scenes=$(realpath "${2:-$(dirname "$0")/examples}") || exit 2
mkdir -p "${1:-logs}" && logs=$(realpath "${1:-logs}") && cd "$(dirname "$0")" || exit 2
bundle=$PWD
status=0

programs=$(mktemp -d "$logs/programs.XXXXXX") || exit 2
trap 'rm -r "$programs"' EXIT
for packed in *.gz; do
    gzip -dc "$packed" >"$programs/${packed%.gz}" && chmod +x "$programs/${packed%.gz}" || exit 2
done

# step NAME PATTERN COMMAND...: runs the command, and shows the lines of its output that match the pattern.
step() {
    local name=$1 pattern=$2 result=ok start=$SECONDS
    shift 2
    "$@" >"$logs/$name.log" 2>&1 || { result=FAILED status=1; }
    printf '%-16s %-6s %4d s  ' "$name" "$result" $((SECONDS - start))
    { grep -E "$pattern" "$logs/$name.log" || tail -n 1 "$logs/$name.log"; } | sed '2,$s/^/                                /'
}

# Runs the command in each example's header, on a copy of the examples.
examples() (
    cp -r examples "$programs" && cd "$programs/examples" || exit
    for kernel in *.comp *.frag; do
        read -ra words < <(sed -n 's|^//     drypoint ||p' "$kernel")
        "$bundle/drypoint" "${words[@]}" --verbose || exit
    done
    echo "all ran"
)

step devices '^[a-z]+:[0-9]+  ' ./drypoint devices
step examples '^all ran|^error' examples
for test in "$programs"/test-*; do
    step "${test##*/}" '^test result|\.\.\. FAILED$' "$test"
done
goals='geomean|^Error'
step bench-runtime "$goals" "$programs/bench-runtime"
step bench-gpu-draw "$goals" "$programs/bench-gpu-draw" "$scenes"
twins=()
[[ -f twins/saxpy.fatbin ]] && twins=(--twins twins)
step bench-lower "$goals|^lower|^interpreter" "$programs/xtask" bench lower "${twins[@]}"
if [[ -f piglit.tgz ]] && tar -xzf piglit.tgz -C "$programs"; then
    step conformance '%|^Error' "$programs/xtask" conformance compute "$programs"
fi
echo "The full output is in $logs"
exit $status
