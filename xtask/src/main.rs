//! `cargo xtask`: benchmarks and conformance runs.

fn main() -> anyhow::Result<()> {
    xtask::run()
}
