//! Conformance runs: Drypoint against test suites and collections of files from elsewhere.

mod browser;
pub mod compute;
mod glslc;
mod matplotlib;
mod piglit;
mod shaders;
mod svg;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// `drypoint draw` against the images of the resvg test suite
    Svg(svg::Args),
    /// `drypoint draw` against Chromium's images of files that real tools wrote
    Browser(browser::Args),
    /// The cpu and cuda devices over piglit's compute tests
    Compute(compute::Args),
    /// The Matplotlib back end against Agg, over Matplotlib's gallery
    Matplotlib(matplotlib::Args),
    /// The shader tools over real shaders
    Shaders(shaders::Args),
    /// `drypoint shader glslc` beside glslc, over real shaders
    Glslc(glslc::Args),
}

impl Suite {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Svg(args) => svg::run(args),
            Self::Browser(args) => browser::run(args),
            Self::Compute(args) => compute::run(args),
            Self::Matplotlib(args) => matplotlib::run(args),
            Self::Shaders(args) => shaders::run(args),
            Self::Glslc(args) => glslc::run(args),
        }
    }
}
