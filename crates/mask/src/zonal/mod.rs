//! Statistics of a raster under each item, with every cell weighted by how much of it the item covers.
//!
//! An item's runs are read from the `raster` a small block at a time and folded into a [`Summary`], so there is one
//! pass and no list of cells. Summaries of pieces merge, which is how threads and the chunks of a large array share the
//! work. A [`Table`] turns them into [`Statistic`]s.
//!
//! ```
//! use drypoint_mask::zonal::{Raster, Statistic};
//! use drypoint_mask::{CellValue, MaskJob, Masker, PixelGrid};
//!
//! let mut polygons = drypoint_scene::Polygons::new();
//! polygons.push([(0.5, 0.0), (3.0, 0.0), (3.0, 1.0), (0.5, 1.0)])?;
//! let (grid, nodata) = (PixelGrid::new(3, 1)?, [CellValue::Integer(-9999)]);
//! let raster = Raster::new(&[10_i16, 40, -9999]).with_nodata(&nodata);
//!
//! let table = Masker::default().zonal(&MaskJob::new(&polygons, &grid), &raster, &[Statistic::Mean, Statistic::Max])?;
//! assert_eq!(table.values(), [30.0, 40.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod histogram;
mod raster;
mod summary;
mod table;

pub use raster::{Cell, Raster};
pub use summary::Summary;
pub use table::{Statistic, Table};

use crate::grid::Window;
use crate::precision::TILE_SIDE;
use crate::{Error, MaskJob, Masker};
use block::Reducer;
use drypoint_raster::threads;

/// A large zone is cut into pieces of about this many values, for threads to share.
const PIECE_VALUES: usize = 1 << 20;
/// A piece has at least this many rows, since each one loads its item's rings again.
const PIECE_ROWS: u32 = 64;
/// Summaries are handed over once their pieces span about this many values for each thread, which bounds memory.
const WAVE_VALUES: usize = 1 << 23;
/// What a piece counts for in each band, however few its cells. It limits how many summaries a wave holds.
const LEAST_CELLS: usize = 64;
/// A wave is cut into about this many tasks for each thread.
const TASKS: usize = 32;

/// Some rows of an item.
struct Piece {
    item: usize,
    window: Window,
    /// One for each band.
    summaries: Vec<Summary>,
}

impl Masker {
    /// The statistics of `raster` under each item. They are found on the CPU, and do not depend on the threads.
    pub fn zonal(&mut self, job: &MaskJob, raster: &Raster, statistics: &[Statistic]) -> Result<Table, Error> {
        let mut table = Table::new(statistics, job.polygons.len(), raster.bands)?;
        self.summarise(job, raster, statistics, |item, summaries| table.record(item, (0..).zip(summaries)))?;
        Ok(table)
    }

    /// Calls `take`, in order, with each item that reaches the grid and its summary in each band. The summaries hold
    /// what `statistics` need. This is for a raster that comes in chunks: see [`Summary::merge`].
    pub fn summarise(
        &mut self,
        job: &MaskJob,
        raster: &Raster,
        statistics: &[Statistic],
        mut take: impl FnMut(usize, Vec<Summary>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        job.check()?;
        let source = raster.open(job.grid.window(), statistics)?;
        let level = self.workers[0].scanner.level;
        let cancel = self.workers[0].scanner.tiler.cancel.clone();
        let mut workers: Vec<_> =
            self.workers.iter_mut().map(|it| (&mut it.scanner, Reducer::new(level, cancel.clone()))).collect();
        let (threads, mut wave, mut wave_values) = (workers.len(), Vec::new(), 0_usize);
        // The item whose pieces are being merged. They may lie in several waves.
        let mut open: Option<Piece> = None;

        let mut finish_wave = |wave: &mut Vec<Piece>, is_last: bool| {
            let size = wave.len().div_ceil(TASKS * threads).max(1);
            threads::try_for_each(&mut workers, wave.chunks_mut(size), |(scanner, reducer), pieces| {
                pieces.iter_mut().try_for_each(|Piece { item, window, summaries }| {
                    source.prefetch_window(*window);
                    summaries.resize_with(raster.bands, Summary::default);
                    scanner.scan(job, *item, *window, &mut |runs| reducer.add_runs(&source, runs, summaries))
                })
            })?;
            for piece in wave.drain(..) {
                if let Some(open) = open.as_mut().filter(|open| open.item == piece.item) {
                    open.summaries.iter_mut().zip(piece.summaries).for_each(|(all, part)| all.merge(part));
                } else if let Some(done) = open.replace(piece) {
                    take(done.item, done.summaries)?;
                }
            }
            open.take_if(|_| is_last).map_or(Ok(()), |done| take(done.item, done.summaries))
        };
        for item in 0..job.polygons.len() {
            let Some(reach) = job.reach(item, job.grid.window())? else { continue };
            let rows = PIECE_VALUES / (reach.width as usize * raster.bands).max(1);
            for window in reach.strips((rows as u32).clamp(PIECE_ROWS, TILE_SIDE)) {
                wave.push(Piece { item, window, summaries: Vec::new() });
                wave_values += window.pixel_count().max(LEAST_CELLS) * raster.bands;
                if wave_values >= WAVE_VALUES * threads && wave.len() >= threads {
                    finish_wave(&mut wave, false)?;
                    wave_values = 0;
                }
            }
        }
        finish_wave(&mut wave, true)
    }
}
