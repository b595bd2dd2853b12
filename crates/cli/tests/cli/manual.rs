//! The shell examples of the README and of each page of the manual run as they are written.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Sandbox;

/// Cargo has already built the command and the examples, and `scripts/test-install` covers installing.
const PRELUDE: &str = r#"
set -o pipefail
cp -R "$ROOT/examples" .
drypoint() { "$DRYPOINT" "$@"; }
cargo() {
    local line="$*" program=$DRYPOINT
    [[ $1 == run ]] || return 0
    [[ $line =~ --example\ ([a-z_]+) ]] && program="${DRYPOINT%/*}/examples/${BASH_REMATCH[1]}"
    [[ -x $program || ${CI:-} == true ]] || { echo "skipped: $program is not built" >&2; return; }
    "$program" ${line#* -- }
}
pip() { :; }
scripts/test() { :; }
"#;

fn run(script: &str) {
    let sandbox = Sandbox::new();
    let output = Command::new("bash")
        .args(["-ec", &format!("{PRELUDE}{script}")])
        .env("ROOT", root())
        .env("DRYPOINT", env!("CARGO_BIN_EXE_drypoint"))
        .env("DRYPOINT_CACHE_DIR", sandbox.path("cache"))
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{script}{messages}");
    messages.lines().filter(|line| line.starts_with("skipped")).for_each(|line| eprintln!("{line}"));
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[test]
fn the_examples_of_each_page_run_in_order() {
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.filter(|path| path.is_file()).chain([root().join("README.md")]) {
        let text = fs::read_to_string(page).unwrap();
        let blocks: Vec<_> = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        count += blocks.len();
        run(&blocks.concat());
    }
    assert!(count > 10, "only {count} examples were found");
}

#[test]
fn completions_load() {
    run("source <(drypoint completions bash); complete -p drypoint");
}

#[test]
fn each_commands_help_opens_with_the_summary_that_its_parent_lists() {
    run(r#"for parent in "" shader; do
        drypoint $parent --help | sed -n '/^Commands:/,/^$/p' | grep '^  [a-z]' | while read -r name summary; do
            [[ $name == help || $name == glslc || "$(drypoint $parent $name --help)" == "$summary"* ]] || { echo "$name" >&2; exit 1; }
        done || exit
    done"#);
}
