//! Polygons to masks. `xtask/python/mask.py` times and checks every contender, and this prints its figures.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use xtask_report::{Goal, Table, microseconds};

use crate::{cargo, python};

/// Each goal's label, and what its table shows.
const GOALS: [(&str, &str); 8] = [
    ("mask", "u8 stack: microseconds a mask (error in area)"),
    ("mask-f32", "f32 stack: microseconds a mask (error in area)"),
    ("mask-sparse", "lists of cells: microseconds a mask (error in area)"),
    ("mask-rle", "COCO run lengths: microseconds a mask (error in area)"),
    ("mask-zonal", "means of US counties: microseconds a call (greatest difference from Drypoint)"),
    ("mask-labels", "Natural Earth 10m from Shapely to labels: microseconds a call (pixels that differ from Drypoint)"),
    ("mask-geojson", "the same from GeoJSON dictionaries: microseconds a call (pixels that differ from Drypoint)"),
    ("mask-gpu", "u8 stack in a CUDA tensor, all threads: microseconds a mask (error in area)"),
];

/// One contender on one size.
#[derive(serde::Deserialize)]
struct Figure {
    name: String,
    seconds: f64,
    /// A relative error, which the table's title explains.
    error: f64,
}

#[derive(clap::Args)]
pub struct Args {
    /// Time only the GPU, with this copy of mask.py and the python3 on the path
    #[arg(long, value_name = "SCRIPT")]
    gpu_only: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let text = match args.gpu_only {
        Some(script) => python::output(Command::new("python3").arg(script)),
        None => {
            let mut script = python::script(&python::interpreter("bench")?, "mask.py");
            python::output(script.arg(cargo::target_folder()?.join("atlases")))
        }
    }?;
    // By goal and size, with Drypoint first.
    let figures: BTreeMap<String, Vec<(String, Vec<Figure>)>> = serde_json::from_str(&text)?;

    let mut goals = GOALS.map(|(label, _)| Goal::new(label));
    for ((label, title), goal) in GOALS.iter().zip(&mut goals) {
        let Some(rows) = figures.get(*label) else { continue };
        let names = rows.first().context("a goal has no rows")?.1.iter().map(|figure| figure.name.as_str());
        let mut table = Table::new(["px"].into_iter().chain(names).chain(["ratio"]));
        for (side, row) in rows {
            let ratio =
                goal.add(row[0].seconds, row[1..].iter().map(|peer| peer.seconds).fold(f64::INFINITY, f64::min));
            let cells = row.iter().map(|it| format!("{} ({:.2}%)", microseconds(it.seconds), 100.0 * it.error));
            table.row([side.to_string()].into_iter().chain(cells).chain([ratio]));
        }
        println!("{title}\n\n{table}");
    }
    goals.iter().for_each(|goal| println!("{goal}"));
    Ok(())
}
