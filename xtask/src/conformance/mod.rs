//! Conformance runs: Drypoint against test suites and collections of files from elsewhere.

#[derive(clap::Subcommand)]
pub enum Suite {}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}
