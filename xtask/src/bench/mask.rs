//! Polygons to masks. `xtask/python/mask.py` times and checks every contender, and this prints its figures.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use xtask_report::{Goal, Table, microseconds};

use crate::python;

/// Each goal's label, and what its table shows.
const GOALS: [(&str, &str); 4] = [
    ("mask", "u8 stack"),
    ("mask-f32", "f32 stack, beside lists of cells"),
    ("mask-sparse", "lists of cells"),
    ("mask-gpu", "u8 stack in a CUDA tensor, all threads"),
];

/// One contender on one size.
#[derive(serde::Deserialize)]
struct Figure {
    name: String,
    /// For one mask.
    seconds: f64,
    /// The mean relative error of a mask's area.
    area_error: f64,
}

pub fn run() -> Result<()> {
    let text = python::output(&mut python::script(&python::interpreter("bench")?, "mask.py"))?;
    // By goal and size, with Drypoint first.
    let figures: BTreeMap<String, BTreeMap<u32, Vec<Figure>>> = serde_json::from_str(&text)?;

    let mut goals = GOALS.map(|(label, _)| Goal::new(label));
    for ((label, title), goal) in GOALS.iter().zip(&mut goals) {
        let Some(rows) = figures.get(*label) else { continue };
        let names = rows.values().next().context("a goal has no rows")?.iter().map(|figure| figure.name.as_str());
        let mut table = Table::new(["px"].into_iter().chain(names).chain(["ratio"]));
        for (side, row) in rows {
            let ratio =
                goal.add(row[0].seconds, row[1..].iter().map(|peer| peer.seconds).fold(f64::INFINITY, f64::min));
            let cells = row.iter().map(|it| format!("{} ({:.2}%)", microseconds(it.seconds), 100.0 * it.area_error));
            table.row([side.to_string()].into_iter().chain(cells).chain([ratio]));
        }
        println!("{title}: microseconds a mask (error in area)\n\n{table}");
    }
    goals.iter().for_each(|goal| println!("{goal}"));
    Ok(())
}
