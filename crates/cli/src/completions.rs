//! `drypoint completions`

use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Args {
    /// The shell; in bash, for example: source <(drypoint completions bash)
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> anyhow::Result<()> {
    // The generator panics if it cannot write, so it is not given the pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "drypoint", &mut script);
    crate::stdout::print(script)
}
