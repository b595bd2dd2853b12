//! Benchmarks. Each runs Drypoint and its peers in turn, checks their results, and ends with one line for each goal.

mod shader;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// The shader tools beside glslc and SPIRV-Tools
    Shader(shader::Args),
}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Shader(args) => shader::run(args),
        }
    }
}
