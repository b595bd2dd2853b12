//! The README's chart: Drypoint draws the README's own table of speeds.

use std::fmt::Write;
use std::fs::{self, File};

use anyhow::{Context, Result};
use drypoint::codecs::encode::ImageFormat;
use drypoint::convert::{Converter, Fit, Settings};
use drypoint::svg::{Loader, Options};

use crate::cargo;

const WIDTH: f64 = 760.0;
const ROW: f64 = 26.0;
/// Where a bar of equal speed ends, and how much each doubling adds to it.
const EVEN: f64 = 300.0;
const DOUBLING: f64 = 68.0;

/// A row of the table. Its cells are the job, the peer, and the ratio followed by an `x`.
struct Bar<'a> {
    job: &'a str,
    ratio: f64,
}

impl<'a> Bar<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let ["", job, _, ratio, ""] = line.split('|').collect::<Vec<_>>()[..] else { return None };
        Some(Self { job: job.trim(), ratio: ratio.trim_matches([' ', '*']).strip_suffix('x')?.parse().ok()? })
    }
}

pub fn run() -> Result<()> {
    let readme = fs::read_to_string(cargo::root().join("README.md"))?;
    let bars: Vec<Bar> = readme.lines().filter_map(Bar::of).collect();
    let (bottom, place) = (ROW * (bars.len() as f64 + 0.5), |ratio: f64| EVEN + DOUBLING * ratio.log2());
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{}' font-family='sans-serif' font-size='13' \
         fill='#24292f'><rect width='100%' height='100%' fill='white'/>",
        bottom + 2.0 * ROW
    );
    for ratio in [1.0, 2.0, 5.0, 10.0, 20.0, 50.0] {
        let (x, y) = (place(ratio), bottom + 16.0);
        write!(svg, "<path d='M{x} 10V{bottom}' stroke='#d8dee4'/>")?;
        write!(svg, "<text x='{x}' y='{y}' text-anchor='middle' fill='#57606a'>{ratio}×</text>")?;
    }
    let (x, y) = (place(7.0), bottom + 38.0);
    write!(
        svg,
        "<text x='{x}' y='{y}' text-anchor='middle' fill='#57606a'>speed, as a multiple of the other program’s</text>"
    )?;
    for (row, Bar { job, ratio }) in (1..).zip(bars) {
        let (y, end) = (ROW * f64::from(row), place(ratio));
        write!(svg, "<text x='{}' y='{}' text-anchor='end'>{job}</text>", EVEN - 10.0, y + 4.5)?;
        write!(svg, "<path d='M{EVEN} {y}H{end}' stroke='#1f6f8b' stroke-width='16'/>")?;
        write!(svg, "<text x='{}' y='{}' font-weight='bold'>{ratio}×</text>", end.max(EVEN) + 6.0, y + 4.5)?;
    }
    let document = Loader::new(Options::default())?.parse(format!("{svg}</svg>").as_bytes())?;
    let file = File::create(cargo::root().join("docs/images/speed.png")).context("cannot create the chart's file")?;
    let mut converter = Converter::new(Settings { fit: Fit::width(2 * WIDTH as u32), ..Settings::default() });
    Ok(converter.write(&document, ImageFormat::Png, file).map(drop)?)
}
