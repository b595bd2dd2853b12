//! `cargo xtask bench runtime [DEVICE]...`: the device runtime beside wgpu on the same driver, and on CUDA beside CuPy.
//!
//! Every row is timed on the host, from the first call to the end of the wait, and every result is checked.

mod cupy;
mod ours;
mod peer;

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use drypoint_device::{Api, Device, DeviceInfo};
use xtask_report::{Goal, Table, is_rehearsal, median, microseconds, race, time};

use crate::ours::Ours;
use crate::peer::Wgpu;

/// The argument that makes this program open one device, print how long that took, and end.
const OPEN_ONLY: &str = "--open-only";
const OPENINGS: usize = 31;
const BUDGET: Duration = Duration::from_millis(700);

const CHAIN: usize = 1000;
const SAXPY_GROUP: usize = 256;
const TRANSFERS: [(&str, usize); 3] = [("4 KiB", 4 << 10), ("4 MiB", 4 << 20), ("256 MiB", LARGE_TRANSFER)];
const LARGE_TRANSFER: usize = 256 << 20;
/// Short operations are timed this many in a row, so that neither side is timed while the other's threads wind down.
const BURST: usize = 100;

/// How much arithmetic a device is given.
#[derive(Clone, Copy)]
struct Saxpy {
    length: usize,
    /// Dispatches between waits: enough that a GPU's memory is timed, and not its latency.
    repeats: usize,
}

impl Saxpy {
    fn on(info: &DeviceInfo) -> Self {
        let most =
            (info.limits.group_count[0] as usize * SAXPY_GROUP).min(info.limits.storage_binding_size as usize / 4);
        let (length, repeats) = match info.software {
            _ if is_rehearsal() => (1 << 16, 2),
            true => (1 << 23, 1),
            false => (1 << 26, 16),
        };
        Self { length: most.min(length), repeats }
    }
}

/// One side of the race. Each method waits until the device has finished.
trait Contender {
    /// Adds one to a counter, with all that can be prepared beforehand prepared.
    fn dispatch(&mut self) -> Result<()>;
    /// The same, with its arguments bound afresh.
    fn bind_and_dispatch(&mut self) -> Result<()>;
    /// Adds one to the counter [`CHAIN`] times, each after the last.
    fn chain(&mut self) -> Result<()>;
    /// Adds twice `x`, which is all halves, to `y`.
    fn saxpy(&mut self) -> Result<()>;
    fn upload(&mut self, bytes: &[u8]) -> Result<()>;
    fn download(&mut self, bytes: &mut [u8]) -> Result<()>;
    /// The counter, and the last element of `y`.
    fn results(&mut self) -> Result<(u32, f32)>;
}

struct Goals {
    /// Opening and dispatching. Copies are kept apart, since on a software driver Drypoint's never reach the driver.
    calls: Goal,
    copies: Goal,
    dispatch: Goal,
    chain: Goal,
    transfers: Goal,
    copy_rate: Goal,
}

/// Times `work` on both sides, in bursts of `burst` calls. Returns the time of a call, and how many each side made.
fn compare(
    sides: &mut [&mut dyn Contender; 2],
    burst: usize,
    work: impl Fn(&mut dyn Contender, usize) -> Result<()>,
) -> Result<([f64; 2], usize)> {
    let (mut outcomes, mut calls, work) = ([Ok(()), Ok(())], [0; 2], &work);
    let mut runners: Vec<_> = (sides.iter_mut().enumerate().zip(&mut outcomes).zip(&mut calls))
        .map(|(((index, side), outcome), calls)| {
            move || {
                *calls += burst;
                if let Err(error) = (0..burst).try_for_each(|_| work(*side, index)) {
                    *outcome = Err(error);
                }
            }
        })
        .collect();
    let times = race(BUDGET, &mut runners.iter_mut().map(|runner| runner as &mut dyn FnMut()).collect::<Vec<_>>());
    outcomes.into_iter().collect::<Result<()>>()?;
    Ok(([0, 1].map(|side| times[side] / burst as f64), calls[0]))
}

/// Loading a driver is most of the cost, so each opening has a new process.
fn open_times(info: &DeviceInfo) -> Result<[f64; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..if is_rehearsal() { 1 } else { OPENINGS } {
        for (side, samples) in ["drypoint", "wgpu"].iter().zip(&mut samples) {
            let mut child = Command::new(std::env::current_exe()?);
            let output = child.args([OPEN_ONLY, side, &info.id.to_string(), info.api.name(), &info.name]).output()?;
            let seconds = String::from_utf8_lossy(&output.stdout).trim().parse();
            samples.push(seconds.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?);
        }
    }
    Ok(samples.map(|mut samples| median(&mut samples)))
}

fn open_only(side: &str, id: &str, api: &str, name: &str) -> Result<()> {
    let (mut ours, mut theirs) = (None, None);
    let seconds = time(|| match side {
        "wgpu" => theirs = Some(peer::open(api, name)),
        _ => ours = Some(Device::open(id)),
    });
    ours.transpose()?;
    theirs.transpose()?;
    println!("{seconds}");
    Ok(())
}

fn bench(info: &DeviceInfo, goals: &mut Goals) -> Result<()> {
    let saxpy = Saxpy::on(info);
    let (mut ours, mut wgpu) = (Ours::new(info.id, saxpy)?, Wgpu::new(info, saxpy)?);
    println!("{} ({}) beside wgpu on {}\n", info.id, info.name, wgpu.description);
    let mut table = Table::new(["", "Drypoint, us", "wgpu, us", "ratio"]);
    let mut row = |goal: &mut Goal, label: &str, [ours, theirs]: [f64; 2]| {
        table.row([label.into(), microseconds(ours), microseconds(theirs), goal.add(ours, theirs)]);
    };
    row(&mut goals.calls, "open", open_times(info)?);

    let mut sides: [&mut dyn Contender; 2] = [&mut ours, &mut wgpu];
    let (times, dispatches) = compare(&mut sides, BURST, |side, _| side.dispatch())?;
    row(&mut goals.calls, "dispatch and wait", times);
    goals.dispatch.add(times[0], times[1]);
    let (times, bound_dispatches) = compare(&mut sides, BURST, |side, _| side.bind_and_dispatch())?;
    row(&mut goals.calls, "bind, dispatch and wait", times);
    let (times, chains) = compare(&mut sides, 1, |side, _| side.chain())?;
    row(&mut goals.calls, "chain of 1,000, each", times.map(|time| time / CHAIN as f64));
    if info.api == Api::Cuda {
        goals.chain.add(times[0], times[1]);
    }
    let (times, saxpys) = compare(&mut sides, 1, |side, _| side.saxpy())?;
    row(&mut goals.calls, &format!("saxpy, {} Mi", saxpy.length >> 20), times.map(|time| time / saxpy.repeats as f64));
    let right = ((dispatches + bound_dispatches + chains * CHAIN) as u32, (saxpys * saxpy.repeats) as f32);
    for side in &mut sides {
        let results = side.results()?;
        ensure!(results == right, "the counter and saxpy gave {results:?}, not {right:?}");
    }

    for (label, size) in TRANSFERS {
        let sent: Vec<u8> = (0..size).map(|index| (index % 251 + size.ilog2() as usize) as u8).collect();
        let received = [(); 2].map(|()| std::cell::RefCell::new(vec![0; size]));
        let burst = if size < 1 << 20 { BURST } else { 1 };
        let (up, _) = compare(&mut sides, burst, |side, _| side.upload(&sent))?;
        let (down, _) = compare(&mut sides, burst, |side, index| side.download(&mut received[index].borrow_mut()))?;
        ensure!(received.iter().all(|bytes| *bytes.borrow() == sent), "{label} did not come back as it went");
        for (direction, times) in [("upload", up), ("download", down)] {
            row(&mut goals.copies, &format!("{direction} {label}"), times);
            if size == LARGE_TRANSFER {
                goals.transfers.add(times[0], times[1]);
            }
        }
    }

    let [saxpy_rate, copy_rate] = ours.rates(BUDGET)?;
    goals.copy_rate.add(saxpy_rate.recip(), copy_rate.recip());
    println!(
        "{table}\nsaxpy moves {:.1} GB/s, and a copy on the device {:.1} GB/s\n",
        saxpy_rate / 1e9,
        copy_rate / 1e9
    );
    Ok(())
}

/// The devices that are named; else the first of each API that wgpu has a counterpart for, and GPUs alone if any.
fn devices(names: &[String]) -> Result<Vec<DeviceInfo>> {
    if !names.is_empty() {
        return names.iter().map(|name| Ok(Device::open(name)?.info().clone())).collect();
    }
    let first = |api: Api| Some(Device::open(api.name()).ok()?.info().clone()).filter(|info| info.compute);
    let mut found: Vec<_> = [Api::Cuda, Api::Vulkan, Api::Gl].into_iter().filter_map(first).collect();
    ensure!(!found.is_empty(), "there is no device with a driver: see `drypoint devices`");
    let has_gpu = found.iter().any(|info| !info.software);
    found.retain(|info| !(has_gpu && info.software));
    Ok(found)
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, side, id, api, name] = &arguments[..]
        && flag == OPEN_ONLY
    {
        return open_only(side, id, api, name);
    }
    let labels = ["calls", "copies", "dispatch and wait", "chain on cuda", "large transfers", "saxpy over copy rate"];
    let [calls, copies, dispatch, chain, transfers, copy_rate] = labels.map(Goal::new);
    let mut goals = Goals { calls, copies, dispatch, chain, transfers, copy_rate };
    for info in devices(&arguments)? {
        if info.api == Api::Cuda {
            cupy::bench(&info).context("beside CuPy")?;
            if !Device::open("vulkan").is_ok_and(|vulkan| !vulkan.info().software) {
                eprintln!("skipped wgpu beside {}: it needs the GPU's Vulkan driver", info.id);
                continue;
            }
        }
        bench(&info, &mut goals).with_context(|| format!("on {}", info.id))?;
    }
    for goal in [goals.calls, goals.copies, goals.dispatch, goals.chain, goals.transfers, goals.copy_rate] {
        println!("{goal}");
    }
    Ok(())
}
