//! From an item to runs of pixels along rows, in `f64`.
//!
//! Every output but dense coverage is made from runs: binary masks, labels, run lengths, lists of cells and zonal
//! statistics. Their cost follows the length of an item's outline, not its area.

mod cells;
mod centres;
mod lines;
mod rows;
mod run;
mod spans;

use crate::grid::Window;
use crate::outline::tiles::{Tile, Tiler};
use crate::precision::TILE_SIDE;
use crate::{Error, MaskJob, Rule};
use cells::CellScanner;
use centres::CentreScanner;
use drypoint_scene::FillRule;
use fearless_simd::Level;
use kurbo::Vec2;
pub use run::Run;
use spans::Span;

/// A vast item is scanned in strips of about this many pixels, which bounds the runs that are held at once.
const STRIP_PIXELS: u32 = 1 << 28;

/// One thread's scratch for finding runs.
pub struct Scanner {
    pub level: Level,
    pub tiler: Tiler,
    cells: CellScanner,
    centres: CentreScanner,
    spans: Vec<Span>,
    runs: Vec<Run>,
}

impl Scanner {
    pub fn new(level: Level) -> Self {
        let (tiler, cells, centres) = Default::default();
        Self { level, tiler, cells, centres, spans: Vec::new(), runs: Vec::new() }
    }

    /// Calls `take` with the runs of an item within `window`, some rows at a time, in the order of their pixels.
    pub fn scan(
        &mut self,
        job: &MaskJob,
        item: usize,
        window: Window,
        take: &mut dyn FnMut(&[Run]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(reach) = job.reach(item, window)? else { return Ok(()) };
        reach.strips((STRIP_PIXELS / reach.width).clamp(1, TILE_SIDE)).try_for_each(|strip| {
            self.scan_strip(job, item, strip)?;
            take(&self.runs)
        })
    }

    fn scan_strip(&mut self, job: &MaskJob, item: usize, strip: Window) -> Result<(), Error> {
        let Self { level, tiler, cells, centres, spans, runs } = self;
        tiler.cancel.check()?;
        runs.clear();
        spans.clear();
        match job.rule {
            Rule::Coverage | Rule::Threshold(_) => {
                tiler.tile(*level, job, &[item], strip, &mut |tile| cells.scan(&tile, runs))?;
                if strip.width > TILE_SIDE {
                    // Each tile gives a sorted stretch, and a stable sort merges those.
                    runs.sort_by_key(|run| (run.row, run.column));
                }
                if let Some(threshold) = job.threshold() {
                    runs.retain_mut(|run| std::mem::replace(&mut run.coverage, 1.0) >= f64::from(threshold));
                }
                return Ok(());
            }
            Rule::Centre => {
                job.grid.frames(item).for_each(|frame| centres.add_item(job, item, &frame, strip, spans));
            }
            Rule::Touch => tiler.tile(*level, job, &[item], strip, &mut |tile| {
                add_touched(centres, &tile, job.grid.sample_offset(), spans);
            })?,
        }
        for frame in job.grid.frames(item) {
            for line in
                job.polygons.lines(item).filter(|line| strip.meet_closed(frame.apply_to_box(line.bounds)).is_some())
            {
                lines::add_line(line.points.iter().map(|&point| frame.apply(point)), job.rule, strip, spans);
            }
        }
        spans::unite(spans);
        runs.extend(spans.iter().map(|span| Run {
            row: span.row(),
            column: span.column(),
            length: span.length(),
            coverage: 1.0,
        }));
        Ok(())
    }
}

/// A shape covers some of a pixel if it holds the centre or if its boundary passes through.
fn add_touched(centres: &mut CentreScanner, tile: &Tile, offset: Vec2, spans: &mut Vec<Span>) {
    let Tile { rings, window, .. } = *tile;
    let edges = || rings.list.iter().flat_map(|ring| rings.edges(ring));
    centres.add_edges(|| edges().map(|(from, to)| (from - offset, to - offset)), FillRule::NonZero, window, spans);
    for (from, to) in edges() {
        lines::add_crossed(from, to, window, spans);
        spans::compact(spans);
    }
}
