//! Divides an image into parts. A *section* is a range of rows that are prepared together. A *panel* is a range of a
//! section's columns, narrow enough that `f32` coordinates are accurate and a band fits in the cache. Neither depends
//! on the number of threads.

use super::band::{BandPainter, Panel};
use super::bins::ROWS;
use super::chunk::{Chunk, ChunkBuilder};
use super::draw_call::{DrawCall, SectionInputs, VERBS_PER_TASK};
use super::output::Rows;
use crate::budget::Budget;
use crate::plan::Plan;
use crate::texture::{DrawScene, Layout, Textures};
use crate::{Error, threads};
use kurbo::Rect;

/// Having more chunks than threads balances the load in the first phase.
const CHUNKS_PER_THREAD: usize = 4;
/// The number of pixels that justifies another thread.
const PIXELS_PER_TASK: usize = 1 << 17;

/// The prepared state of one section. `E` is the engine that draws nested scenes, for patterns and filters.
pub struct Section<E> {
    plan: Plan,
    textures: Textures<E>,
    builders: Vec<ChunkBuilder>,
    /// The chunks of the first panel, then those of the second, and so on.
    chunks: Vec<Chunk>,
    chunks_per_panel: usize,
    /// How many rows are prepared.
    pub rows: usize,
}

impl<E> Default for Section<E> {
    fn default() -> Self {
        let (plan, textures) = Default::default();
        Self { plan, textures, builders: Vec::new(), chunks: Vec::new(), chunks_per_panel: 1, rows: 0 }
    }
}

impl<E: DrawScene> Section<E> {
    /// Prepares up to `most_rows` rows from `top`, and returns the budget that accounts for their memory. If they would
    /// pass a memory limit, it prepares fewer rows and lowers `most_rows` for later sections.
    pub fn prepare<'a>(
        &mut self,
        job: &DrawCall<'a>,
        top: usize,
        most_rows: &mut usize,
        new_engine: impl Fn() -> E + Copy,
    ) -> Result<Budget<'a>, Error> {
        loop {
            let (rows, budget) = ((*most_rows).min(job.height - top), Budget::new(job.account));
            let window = Rect::new(0.0, 0.0, job.width as f64, rows as f64);
            self.rows = rows;
            self.plan.update(job.scene, job.view.window(0, top as i64).transform, window);
            let layout = Layout::new(job.scene, &self.plan, job.view.antialias);
            job.account.check_work_fits(layout.filter_work())?;
            let preferred_rows = layout.preferred_rows(rows).next_multiple_of(ROWS);
            if preferred_rows < rows {
                *most_rows = preferred_rows;
                continue;
            }
            let outcome = self.textures.build(&layout, &budget, job.threads, new_engine);
            let Err(error) = outcome.and_then(|()| self.build_chunks(job, &budget)) else {
                return Ok(budget);
            };
            self.free_geometry();
            self.textures.release();
            match error {
                Error::Geometry { .. } | Error::Textures { .. } if rows > ROWS => {
                    *most_rows = (rows / 8).next_multiple_of(ROWS);
                }
                error => return Err(error),
            }
        }
    }

    fn build_chunks(&mut self, job: &DrawCall<'_>, budget: &Budget<'_>) -> Result<(), Error> {
        let panel_width = job.panel_width();
        let panels = job.width.div_ceil(panel_width);
        job.account.spend_work(self.plan.scan_work() * panels as u64)?;

        let tasks = (self.plan.verbs(job.scene) / VERBS_PER_TASK).max(1) as usize;
        let count = if job.threads == 1 { 1 } else { tasks.min(job.threads * CHUNKS_PER_THREAD) };
        let thread_count = job.threads.min(tasks);
        self.chunks_per_panel = count;
        self.chunks.resize_with((count * panels).max(self.chunks.len()), Chunk::default);
        while self.builders.len() < thread_count {
            self.builders.push(ChunkBuilder::new(self.builders.len(), job.level));
        }
        let (builders, chunks) = (&mut self.builders[..thread_count], &mut self.chunks[..count * panels]);
        builders.iter_mut().for_each(ChunkBuilder::clear);

        let (prepared, rows) = (SectionInputs { plan: &self.plan, textures: self.textures.prepared() }, self.rows);
        threads::try_for_each(builders, chunks.iter_mut().enumerate(), |builder, (index, chunk)| {
            let left = index / count * panel_width;
            let panel = Rect::new(left as f64, 0.0, (left + panel_width).min(job.width) as f64, rows as f64);
            builder.build(chunk, (job, &prepared), panel, prepared.plan.part(job.scene, index % count, count), budget)
        })
    }

    /// How many threads are worth waking to paint it.
    pub fn painters(&self, job: &DrawCall<'_>) -> usize {
        let cells = job.width * self.rows * job.cells_per_pixel();
        job.threads.min(1 + cells / PIXELS_PER_TASK + (self.plan.verbs(job.scene) / VERBS_PER_TASK) as usize)
    }

    /// Paints the band with this index, across the whole width of the image.
    pub fn paint(
        &self,
        job: &DrawCall<'_>,
        band: usize,
        painter: &mut BandPainter,
        rows: Rows<'_>,
    ) -> Result<(), Error> {
        let panel_width = job.panel_width();
        for (left, chunks) in (0..job.width).step_by(panel_width).zip(self.chunks.chunks(self.chunks_per_panel)) {
            job.account.check()?;
            let panel = Panel { left, chunks, builders: &self.builders, textures: self.textures.prepared() };
            let bytes = &mut rows.bytes[left * job.pixel_bytes..];
            painter.paint(job, &panel, band, &mut Rows { bytes, width: panel_width.min(job.width - left), ..rows })?;
        }
        Ok(())
    }

    /// Frees the section's textures, except those in the cache. `budget` is what [`Self::prepare`] returned.
    ///
    /// Arrays keep their memory from one section to the next. Since each section can fill different ones, they are freed
    /// once they hold more than `most_bytes` together.
    pub fn release(&mut self, budget: &Budget<'_>, most_bytes: u64) {
        const NEGLIGIBLE_BYTES: u64 = 1 << 20;
        self.textures.release();
        let held = || self.chunks.iter().map(Chunk::capacity_bytes).sum::<usize>() as u64;
        if budget.bytes() > NEGLIGIBLE_BYTES && held() > most_bytes {
            self.free_geometry();
        }
    }

    fn free_geometry(&mut self) {
        self.chunks = Vec::new();
        self.builders = Vec::new();
    }
}
