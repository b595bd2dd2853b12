//! The README's commands run as they are written.

use std::path::Path;
use std::process::Command;

use crate::Sandbox;

#[test]
fn every_command_in_the_readme_runs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let readme = std::fs::read_to_string(root.join("README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let scripts: Vec<&str> = blocks.filter(|block| block.starts_with("drypoint ")).collect();
    assert_eq!(scripts.len(), 3, "one for each of the three uses");
    for script in scripts.into_iter().chain(["source <(drypoint completions bash); complete -p drypoint"]) {
        let sandbox = Sandbox::new();
        let output = Command::new("bash")
            .args(["-ec", &format!("cp -r \"$1\" .; drypoint() {{ \"$0\" \"$@\"; }}\n{script}")])
            .arg(env!("CARGO_BIN_EXE_drypoint"))
            .arg(root.join("examples"))
            .env("DRYPOINT_CACHE_DIR", sandbox.path("cache"))
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}{}", String::from_utf8_lossy(&output.stderr));
    }
}
