//! Where output goes, and what a command leaves behind when it is stopped.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use crate::Sandbox;

const SQUARE: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="9"/></svg>"#;

impl Sandbox {
    /// A shell in this folder, in which `$0` is the command.
    fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("bash");
        command.args(["-ec", script, env!("CARGO_BIN_EXE_drypoint")]).current_dir(self.path(""));
        command
    }

    fn run_shell(&self, script: &str) -> Output {
        self.shell(script).output().unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(self.path("")).unwrap().count()
    }
}

#[test]
fn a_path_that_names_a_descriptor_is_written_through_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.svg", SQUARE).write("a.json", r#"{"type": "Polygon", "coordinates": [[[0,0], [1,0], [0,1]]]}"#);
    sandbox.write("a.comp", "#version 450\nvoid main() {}");
    let shader = cfg!(feature = "shaders").then_some("shader compile a.comp --no-cache");
    for command in ["draw a.svg -f png", "mask a.json --size 2x2"].into_iter().chain(shader) {
        let result = sandbox.run(&format!("{command} -o -")).succeeds().stdout;
        for output in ["/dev/stdout >> log", "/dev/fd/3 3>> log", "/dev/stderr 2>> log"] {
            sandbox.write("log", "before");
            let script = format!("$0 {command} -o {output}; printf after >> log");
            assert!(sandbox.run_shell(&script).status.success(), "{script}");
            assert!(sandbox.read("log") == [b"before", &result[..], b"after"].concat(), "{script}");
        }
        // A file that holds the result already is still written to, from the descriptor's position.
        sandbox.write("log", &result);
        assert!(
            sandbox
                .run_shell(&format!("exec 3<> log; for _ in 1 2; do $0 {command} -o /dev/fd/3; done"))
                .status
                .success()
        );
        assert!(sandbox.read("log") == result.repeat(2), "{command}");
    }
}

#[test]
fn a_limit_on_file_size_is_an_error_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.svg", SQUARE).write("a.npy", "old");
    let output = sandbox.run_shell("ulimit -f 8; exec $0 draw a.svg -w 500 -o a.npy");
    assert!(output.status.code() == Some(1) && output.stderr.starts_with(b"error: cannot write a.npy"), "{output:?}");
    assert_eq!((sandbox.file_count(), sandbox.read("a.npy")), (2, b"old".to_vec()));
}

#[cfg(target_os = "linux")]
#[test]
fn no_signal_leaves_part_of_a_file() {
    for (name, number) in [("HUP", 1), ("KILL", 9), ("TERM", 15)] {
        let sandbox = Sandbox::new();
        sandbox.write("a.svg", SQUARE).write("a.png", "old");
        // Under `nohup`, the command would inherit an ignored SIGHUP.
        let script = "exec env --default-signal=HUP $0 draw a.svg -w 100000 -o a.png --threads 1";
        let mut child = sandbox.shell(script).spawn().unwrap();
        let (descriptors, folder) = (format!("/proc/{}/fd", child.id()), sandbox.path("").canonicalize().unwrap());
        let is_writing = || {
            let mut open = fs::read_dir(&descriptors).unwrap().flatten().flat_map(|entry| entry.path().read_link());
            open.any(|path| path.starts_with(&folder) && !path.ends_with("a.svg"))
        };
        while child.try_wait().unwrap().is_none() && !is_writing() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert!(sandbox.run_shell(&format!("kill -{name} {}", child.id())).status.success());
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!((sandbox.file_count(), sandbox.read("a.png")), (2, b"old".to_vec()), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_command_works_where_no_thread_or_process_can_be_started() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let sandbox = Sandbox::new();
    sandbox.write("a.svg", SQUARE).write("a.comp", "#version 450\nvoid main() {}");
    // The limit does not hold for root, and another user may not be able to reach the build folder.
    fs::copy(env!("CARGO_BIN_EXE_drypoint"), sandbox.path("drypoint")).unwrap();
    fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o777)).unwrap();
    let is_root = fs::metadata(sandbox.path("a.svg")).unwrap().uid() == 0;
    let user = if is_root { "setpriv --reuid=65534 --regid=65534 --clear-groups" } else { "" };
    let shader = cfg!(feature = "shaders").then_some("shader compile a.comp -o a.spv --no-cache");
    for command in ["draw a.svg -w 2000 -o a.png", "draw . -o out/"].into_iter().chain(shader) {
        let output = sandbox.run_shell(&format!("{user} prlimit --nproc=1 ./drypoint {command}"));
        assert!(output.status.success(), "{command}: {output:?}");
    }
    assert!(sandbox.read("a.png") == sandbox.run("draw a.svg -w 2000 -o -").stdout);
}
