//! Timing and tables for the benchmarks. Times are in seconds.
//!
//! ```
//! use xtask_report::{Goal, Table, milliseconds};
//!
//! let mut goal = Goal::new("draw");
//! let mut table = Table::new(["scene", "ours, ms", "peer, ms", "ratio"]);
//! for (scene, ours, peer) in [("icon", 0.001, 0.008), ("tiger", 0.002, 0.004)] {
//!     table.row([scene.into(), milliseconds(ours), milliseconds(peer), goal.add(ours, peer)]);
//! }
//! assert_eq!(table.to_string().lines().last(), Some("| tiger |     2.00 |     4.00 | 2.00x |"));
//! assert_eq!(goal.to_string(), "draw: geomean 4.00x, worst 2.00x");
//! ```

#![forbid(unsafe_code)]

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

/// Whether `DRYPOINT_REHEARSAL` is set: benchmarks then run once on small inputs, only to show that they work.
pub fn is_rehearsal() -> bool {
    std::env::var_os("DRYPOINT_REHEARSAL").is_some()
}

/// How long one call of `work` takes.
pub fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed().as_secs_f64()
}

/// The median time of `work` after one call to warm up, over at least five calls and about `budget`.
pub fn median_time(budget: Duration, mut work: impl FnMut()) -> f64 {
    race(budget, &mut [&mut work])[0]
}

/// The median time of each contender. They take turns, so that a change in the machine's load falls on all alike:
/// one round to warm up, then at least five, and more until `budget` is spent.
pub fn race(budget: Duration, contenders: &mut [&mut dyn FnMut()]) -> Vec<f64> {
    const MIN_ROUNDS: usize = 5;
    contenders.iter_mut().for_each(|work| work());
    let mut samples = vec![Vec::new(); contenders.len()];
    let start = Instant::now();
    let (least, budget) = if is_rehearsal() { (1, Duration::ZERO) } else { (MIN_ROUNDS, budget) };
    let mut rounds = 0;
    while rounds < least || start.elapsed() < budget {
        for (work, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.push(time(work));
        }
        rounds += 1;
    }
    samples.iter_mut().map(|samples| median(samples)).collect()
}

/// The middle value of at least one sample.
pub fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    f64::midpoint(samples[(samples.len() - 1) / 2], samples[samples.len() / 2])
}

/// The geometric mean.
pub fn geomean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// A time as a number of milliseconds, to at least three significant digits.
pub fn milliseconds(seconds: f64) -> String {
    three_digits(seconds * 1e3)
}

/// A time as a number of microseconds, to at least three significant digits.
pub fn microseconds(seconds: f64) -> String {
    three_digits(seconds * 1e6)
}

fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

/// How many times as fast as its fastest peer Drypoint is on each row. It prints as a benchmark's closing line.
pub struct Goal {
    label: String,
    ratios: Vec<f64>,
}

impl Goal {
    /// A goal with no rows yet.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ratios: Vec::new() }
    }

    /// Adds a row, and returns its ratio as a table's cell.
    pub fn add(&mut self, ours: f64, fastest_peer: f64) -> String {
        let ratio = fastest_peer / ours;
        self.ratios.push(ratio);
        format!("{ratio:.2}x")
    }
}

impl Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.ratios.iter().copied().reduce(f64::min) {
            Some(worst) => write!(f, "{}: geomean {:.2}x, worst {worst:.2}x", self.label, geomean(&self.ratios)),
            None => write!(f, "{}: not measured", self.label),
        }
    }
}

/// A table that prints as aligned Markdown, with the first column to the left and the others to the right.
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these headings.
    pub fn new(headings: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { rows: vec![headings.into_iter().map(Into::into).collect()] }
    }

    /// Adds a row with a cell for each heading.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells: Vec<String> = cells.into_iter().collect();
        assert_eq!(cells.len(), self.rows[0].len(), "a row needs a cell for each heading");
        self.rows.push(cells);
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
        let widths: Vec<usize> = (0..self.rows[0].len()).map(width).collect();
        let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
                if column == 0 { write!(f, "| {cell:<width$} |")? } else { write!(f, " {cell:>width$} |")? }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
