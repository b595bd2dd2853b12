//! Drawing from Python. Scripts in `xtask/python` time and check every contender, and this prints their figures.

use anyhow::Result;
use xtask_report::{Goal, Table, milliseconds};

use crate::python;

/// One job of a goal.
#[derive(serde::Deserialize)]
struct Row {
    goal: String,
    job: String,
    /// Each contender's name and time, with Drypoint first.
    seconds: Vec<(String, f64)>,
}

/// Runs a script that prints a [`Row`] on each line, those of one goal together.
pub fn run(script: &str) -> Result<()> {
    let text = python::output(&mut python::script(&python::interpreter("bench")?, script))?;
    let rows = text.lines().map(serde_json::from_str).collect::<Result<Vec<Row>, _>>()?;

    let mut goals = Vec::new();
    for rows in rows.chunk_by(|a, b| a.goal == b.goal) {
        let mut goal = Goal::new(&rows[0].goal);
        let has_peers = rows[0].seconds.len() > 1;
        let names = rows[0].seconds.iter().map(|(name, _)| name.as_str());
        let mut table = Table::new(["ms, one core"].into_iter().chain(names).chain(has_peers.then_some("ratio")));
        for Row { job, seconds, .. } in rows {
            let fastest_peer = seconds[1..].iter().map(|&(_, time)| time).reduce(f64::min);
            let ratio = fastest_peer.map(|peer| goal.add(seconds[0].1, peer));
            let times = seconds.iter().map(|&(_, time)| milliseconds(time));
            table.row([job.clone()].into_iter().chain(times).chain(ratio));
        }
        println!("{table}");
        goals.extend(has_peers.then_some(goal));
    }
    goals.iter().for_each(|goal| println!("{goal}"));
    Ok(())
}
