//! Benchmarks. Each runs Drypoint and its peers in turn, checks their results, and ends with one line for each goal.

#[derive(clap::Subcommand)]
pub enum Suite {}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}
