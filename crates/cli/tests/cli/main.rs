//! The `drypoint` command, run as a user runs it.

#[cfg(feature = "shaders")]
mod check;
mod draw;
#[cfg(feature = "shaders")]
mod glslc;
#[cfg(all(unix, feature = "shaders"))]
mod manual;
mod mask;
#[cfg(unix)]
mod outputs;
#[cfg(feature = "shaders")]
mod run;
#[cfg(feature = "shaders")]
mod shader;
#[cfg(feature = "shaders")]
mod wgsl;
#[cfg(all(unix, feature = "shaders"))]
mod workers;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// A temporary folder in which commands run, with a cache of its own.
struct Sandbox(tempfile::TempDir);

/// How a command ended.
#[derive(Debug)]
struct Outcome {
    status: i32,
    stdout: Vec<u8>,
    stderr: String,
}

impl Sandbox {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs `drypoint` with the words of `line`.
    fn run(&self, line: &str) -> Outcome {
        self.run_with(line.split_whitespace(), b"")
    }

    fn run_with<'a>(&self, arguments: impl IntoIterator<Item = &'a str>, input: &[u8]) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_drypoint"));
        command.args(arguments).current_dir(self.0.path()).env("DRYPOINT_CACHE_DIR", self.path(".cache"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command that fails at once may end before it is given its input.
        let written = child.stdin.take().unwrap().write_all(input);
        assert!(written.err().is_none_or(|error| error.kind() == std::io::ErrorKind::BrokenPipe));
        let output = child.wait_with_output().unwrap();
        let status = output.status.code().expect("the command was killed by a signal");
        Outcome { status, stdout: output.stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }
}

impl Outcome {
    #[track_caller]
    fn succeeds(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    /// Checks the exit status, and that the messages hold `part`.
    #[track_caller]
    fn fails(self, status: i32, part: &str) -> Self {
        assert!(self.status == status && self.stderr.contains(part), "status {}: {}", self.status, self.stderr);
        self
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }
}
