//! Conformance runs: Drypoint against test suites and collections of files from elsewhere.

mod shaders;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// The shader tools over real shaders
    Shaders(shaders::Args),
}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Shaders(args) => shaders::run(args),
        }
    }
}
