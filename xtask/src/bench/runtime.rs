//! `cargo xtask bench runtime`: the device runtime beside wgpu. The program is `xtask/peers/bench-runtime`.

#[derive(clap::Args)]
pub struct Args {
    /// Devices to time, such as vulkan:1 [default: the first of each API]
    devices: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    crate::cargo::run_peer("bench-runtime", args.devices)
}
