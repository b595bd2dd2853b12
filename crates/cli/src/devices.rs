//! `drypoint devices`.

use std::fmt::Write;

use drypoint::device::{Device, Inventory, Listed};

use crate::Globals;
use crate::stdout::{print, print_json};
use crate::table::{Table, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON, with every extension
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let (inventory, mut out) = (Device::list(), String::new());
    if args.json {
        return print_json(&inventory);
    }
    let Inventory { devices, unavailable } = &inventory;
    if !devices.is_empty() {
        writeln!(out, "{}\n{}", summary(devices), details(devices))?;
    }
    for Listed { info, loop_cap } in devices {
        if let Some(iterations) = loop_cap {
            let effect = "`auto` gives it no kernel with loops; upgrade Mesa";
            writeln!(out, "{}: silently ends a kernel's loops after {iterations} iterations, so {effect}", info.id)?;
        }
        if globals.verbose {
            writeln!(out, "{} extensions: {}", info.id, printable(info.extensions.join(" ")))?;
        }
    }
    unavailable.iter().try_for_each(|missing| writeln!(out, "{}: not available: {}", missing.api, missing.reason))?;
    print(out)
}

fn summary(devices: &[Listed]) -> Table {
    let mut table = Table::new(["Device", "Name", "Version", "Driver"]);
    devices
        .iter()
        .for_each(|Listed { info, .. }| table.row([&info.id.to_string(), &info.name, &info.version, &info.driver]));
    table
}

/// One column a device.
fn details(devices: &[Listed]) -> Table {
    let mut table = Table::new([String::new()].into_iter().chain(devices.iter().map(|it| it.info.id.to_string())));
    let columns: Vec<_> = devices.iter().map(facts).collect();
    for (row, (label, _)) in columns[0].iter().enumerate() {
        table.row([*label].into_iter().chain(columns.iter().map(|column| column[row].1.as_str())));
    }
    table
}

fn facts(Listed { info, loop_cap }: &Listed) -> Vec<(&'static str, String)> {
    let limits = &info.limits;
    let known = |text: Option<String>| text.unwrap_or("-".into());
    let count = |count: u32| known((count > 0).then(|| count.to_string()));
    let axes = |counts: [u32; 3]| known((counts[0] > 0).then(|| counts.map(|count| count.to_string()).join(" x ")));
    let kinds = [(info.compute, "compute"), (info.fragment, "fragment")];
    vec![
        ("Vendor", info.gpu.vendor.to_string()),
        ("Vendor, by the driver", info.driver_vendor.clone()),
        ("Model", known(info.gpu.model.clone())),
        ("Family", known(info.gpu.family.clone())),
        ("Kernels", kinds.iter().filter(|(runs, _)| *runs).map(|(_, kind)| *kind).collect::<Vec<_>>().join(", ")),
        ("Memory", bytes(info.memory.unwrap_or(0))),
        ("Subgroup size", count(info.subgroup_size.unwrap_or(0))),
        ("Workgroup size", axes(limits.workgroup_size)),
        ("Workgroup invocations", count(limits.workgroup_invocations)),
        ("Group count", axes(limits.group_count)),
        ("Shared memory", bytes(limits.shared_memory)),
        ("Storage bindings", count(limits.storage_bindings)),
        ("Storage binding size", bytes(limits.storage_binding_size)),
        ("Storage alignment", bytes(limits.storage_alignment)),
        ("Uniform bindings", count(limits.uniform_bindings)),
        ("Uniform binding size", bytes(limits.uniform_binding_size)),
        ("Uniform alignment", bytes(limits.uniform_alignment)),
        ("Push constant size", bytes(limits.push_constant_size)),
        ("Buffer size", bytes(limits.buffer_size)),
        ("Image bindings", count(limits.image_bindings)),
        ("Texture image units", count(limits.image_units)),
        ("Texture size", count(limits.texture_size)),
        ("3-D texture size", count(limits.texture_size_3d)),
        ("Texel buffer size", count(limits.texel_buffer_size)),
        ("Array layers", count(limits.array_layers)),
        ("Loop cap", count(loop_cap.unwrap_or(0))),
        ("Extensions (-v lists)", info.extensions.len().to_string()),
    ]
}

fn bytes(count: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let Some(power) = count.checked_ilog(1024) else { return "-".into() };
    let amount = format!("{:.1}", count as f64 / 1024_f64.powi(power as i32));
    format!("{} {}", amount.trim_end_matches(".0"), UNITS[power as usize])
}
