//! The `cuda` device beside CuPy, which runs in the `python3` on the path and times itself.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use drypoint_device::DeviceInfo;
use xtask_report::{Goal, Table, median_time, microseconds};

use crate::ours::Ours;
use crate::{BUDGET, CHAIN, Contender, LARGE_TRANSFER, SAXPY_GROUP, Saxpy, TRANSFERS};

const SCRIPT: &str = include_str!("cupy_rows.py");

/// CuPy's time for each row, by its label.
fn peer_times(info: &DeviceInfo, saxpy: Saxpy) -> Result<HashMap<String, f64>> {
    let numbers = [info.id.index, CHAIN, saxpy.length, SAXPY_GROUP, saxpy.repeats].map(|number| number.to_string());
    let transfers = TRANSFERS.iter().flat_map(|(label, size)| [label.to_string(), size.to_string()]);
    let output =
        Command::new("python3").args(["-c", SCRIPT]).args(numbers).args(transfers).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "CuPy's side failed");
    let row = |line: &str| line.split_once('\t').and_then(|(label, time)| Some((label.into(), time.parse().ok()?)));
    Ok(String::from_utf8(output.stdout)?.lines().filter_map(row).collect())
}

/// Prints a table and the closing lines of its goals, or says that CuPy is missing.
pub fn bench(info: &DeviceInfo) -> Result<()> {
    if !Command::new("python3").args(["-c", "import cupy"]).output().is_ok_and(|output| output.status.success()) {
        eprintln!("skipped CuPy: install it with `pip install cupy-cuda12x`");
        return Ok(());
    }
    let saxpy = Saxpy::on(info);
    let (peer, mut ours) = (peer_times(info, saxpy)?, Ours::new(info.id, saxpy)?);
    let mut table = Table::new([&info.name, "Drypoint, us", "CuPy, us", "ratio"]);
    let [mut chain, mut transfers, mut others] =
        ["chain over CuPy", "large transfers over CuPy", "other rows over CuPy"].map(Goal::new);
    // Returns how many operations it ran, at `each` for a call of `work`.
    let mut row = |label: &str, goal: &mut Goal, each: usize, work: &mut dyn FnMut() -> Result<()>| {
        let (mut operations, mut outcome) = (0, Ok(()));
        let time = median_time(BUDGET, || match work() {
            Ok(()) => operations += each,
            failure => outcome = failure,
        });
        let (time, theirs) =
            (time / each as f64, *peer.get(label).with_context(|| format!("CuPy gave no time for {label}"))?);
        table.row([label.into(), microseconds(time), microseconds(theirs), goal.add(time, theirs)]);
        outcome.map(|()| operations)
    };
    let counted = row("dispatch", &mut others, 1, &mut || ours.dispatch())?
        + row("chain", &mut chain, CHAIN, &mut || ours.chain())?;
    let added = row("saxpy", &mut others, saxpy.repeats, &mut || ours.saxpy())?;
    ensure!(ours.results()? == (counted as u32, added as f32), "the counter or saxpy gave a wrong result");
    for (label, size) in TRANSFERS {
        let goal = if size == LARGE_TRANSFER { &mut transfers } else { &mut others };
        let (sent, mut received) = ((0..size).map(|index| (index % 251) as u8).collect::<Vec<_>>(), vec![0; size]);
        row(&format!("upload {label}"), goal, 1, &mut || ours.upload(&sent))?;
        row(&format!("download {label}"), goal, 1, &mut || ours.download(&mut received))?;
        ensure!(received == sent, "{label} did not come back as it went");
    }
    println!("{table}\n{chain}\n{transfers}\n{others}\n");
    Ok(())
}
