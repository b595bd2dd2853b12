//! Conformance runs: Drypoint against test suites and collections of files from elsewhere.

mod shaders;
mod svg;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// `drypoint draw` against the pictures of the resvg test suite
    Svg(svg::Args),
    /// The shader tools over real shaders
    Shaders(shaders::Args),
}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Svg(args) => svg::run(args),
            Self::Shaders(args) => shaders::run(args),
        }
    }
}
