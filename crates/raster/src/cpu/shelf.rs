//! Dividing a picture. A *shelf* is as many of its rows as are prepared at once, and a *panel* as much of a shelf's
//! width as keeps coordinates accurate in `f32` and a band in the cache. Neither depends on the number of threads.

use super::Worker;
use super::band::Panel;
use super::bins::ROWS;
use super::chunk::Chunk;
use super::format::{Float, Unorm8};
use super::job::{Job, Layout, VERBS_PER_TASK};
use super::output::Rows;
use crate::limits::Budget;
use crate::texture::{Bakery, Cache};
use crate::{Error, threads};
use drypoint_scene::Rgba8;
use fearless_simd::dispatch;
use kurbo::Rect;

/// More chunks than threads even out the first phase.
const CHUNKS_PER_THREAD: usize = 4;

#[derive(Default)]
pub struct Shelf {
    layout: Layout,
    cache: Cache,
    /// Those of the first panel, then those of the second, and so on.
    chunks: Vec<Chunk>,
    chunks_per_panel: usize,
}

impl Shelf {
    /// Prepares up to `most_rows` rows from `top`, and returns how many. If memory is short it takes fewer, and lowers
    /// `most_rows` for the shelves to come.
    pub fn prepare(
        &mut self,
        job: &Job<'_>,
        top: usize,
        most_rows: &mut usize,
        workers: &mut [Worker],
    ) -> Result<usize, Error> {
        loop {
            let rows = (*most_rows).min(job.height - top);
            match self.try_rows(job, top, rows, workers) {
                Err(Error::Geometry { .. } | Error::Textures { .. }) if rows > ROWS => {
                    *most_rows = (rows / 8).next_multiple_of(ROWS)
                }
                result => return result.map(|()| rows),
            }
        }
    }

    fn try_rows(&mut self, job: &Job<'_>, top: usize, rows: usize, workers: &mut [Worker]) -> Result<(), Error> {
        let (layout, scene, budget) = (&mut self.layout, job.scene, Budget::new(job.limits));
        layout.view = job.view.window(0, top as i64).transform;
        layout.extents.update(scene, layout.view, Rect::new(0.0, 0.0, job.width as f64, rows as f64));

        layout.textures.clear();
        layout.textures.resize(scene.textures.len(), None);
        let bakery = Bakery {
            view: layout.view,
            antialias: job.view.antialias,
            extents: &layout.extents,
            cache: &self.cache,
            budget: &budget,
        };
        let thread_count = workers.len();
        let baked = threads::try_for_each(
            workers,
            scene.textures.iter().zip(&mut layout.textures),
            |worker, (texture, slot)| bakery.bake(texture, worker.nested(thread_count)).map(|baked| *slot = baked),
        );
        self.cache.sweep();
        baked?;

        let tasks = (job.verbs() / VERBS_PER_TASK).max(1) as usize;
        let count = if thread_count == 1 { 1 } else { tasks.min(thread_count * CHUNKS_PER_THREAD) };
        let (panel_width, layout) = (job.panel_width(), &self.layout);
        let total = count * job.width.div_ceil(panel_width);
        self.chunks_per_panel = count;
        self.chunks.resize_with(total.max(self.chunks.len()), Chunk::default);
        let boundary = |chunk: usize| match chunk {
            0 => 0,
            _ => scene.work.partition_point(|&verbs| verbs <= job.verbs() * chunk as u64 / count as u64),
        };
        let chunks = self.chunks[..total].iter_mut().enumerate();
        threads::try_for_each(&mut workers[..thread_count.min(tasks)], chunks, |worker, (index, chunk)| {
            let (left, part) = (index / count * panel_width, index % count);
            let panel = Rect::new(left as f64, 0.0, (left + panel_width).min(job.width) as f64, rows as f64);
            chunk.build(
                (job, layout),
                panel,
                &scene.commands[boundary(part)..boundary(part + 1)],
                &mut worker.outliner,
                &budget,
            )
        })
    }

    /// Paints the band with this index, across the whole width of the picture.
    pub fn paint(&self, job: &Job<'_>, band: usize, worker: &mut Worker, rows: Rows<'_>) {
        let (panel_width, level) = (job.panel_width(), worker.outliner.batch.level);
        for (left, chunks) in (0..job.width).step_by(panel_width).zip(self.chunks.chunks(self.chunks_per_panel)) {
            let panel = Panel { left, chunks, textures: &self.layout.textures };
            let mut rows = Rows {
                bytes: &mut rows.bytes[left * job.pixel_bytes..],
                width: panel_width.min(job.width - left),
                ..rows
            };
            if job.pixel_bytes == size_of::<Rgba8>() {
                dispatch!(level, s => worker.easel.paint::<_, Unorm8>(s, job, &panel, band, &mut rows));
            } else {
                dispatch!(level, s => worker.easel.paint::<_, Float>(s, job, &panel, band, &mut rows));
            }
        }
    }

    /// Lets go of the pixels that the last picture's textures hold, but for those in the cache.
    pub fn release_textures(&mut self) {
        self.layout.textures.clear();
    }
}
