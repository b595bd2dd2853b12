//! The engine for CPU vector units.
//!
//! A picture is drawn a shelf of rows at a time (`shelf`), in two phases that each run on all threads:
//!
//! 1. The commands are cut into `chunk`s. Each is outlined, and its lines are sorted into `bins` for bands of 16 rows.
//! 2. Each `band` is painted in one thread's cache, with one lane for each row. For each shape in turn, `coverage` adds
//!    up its lines and `sweep` paints it onto a `plane`. The finished band is transposed once, to the `output`.

pub mod area;
mod band;
mod bins;
mod blend;
mod chunk;
mod coverage;
mod format;
mod gradient;
mod image;
mod job;
mod output;
mod plane;
mod samples;
mod shade;
mod shelf;
mod solid;
mod sweep;

pub use fearless_simd::Level;

use crate::outline::Outliner;
use crate::texture::DrawScene;
use crate::{Error, Limits, threads};
use band::Easel;
use bins::ROWS;
use drypoint_scene::{Color, Pixel, Scene, Surface, SurfaceMut, View};
use job::Job;
use output::Rows;
use shelf::Shelf;
use std::fmt;

/// A surface of at least this many bytes is written past the cache.
const LARGE_SURFACE: usize = 24 << 20;
/// [`Renderer::stream`] holds the results of no more than this many bytes of pixels at once.
const STREAMED_BYTES: usize = 64 << 20;

/// Draws scenes on the CPU. It keeps its working memory, so drawing in a loop allocates nothing but what filters need.
pub struct Renderer {
    threads: usize,
    level: Level,
    limits: Limits,
    workers: Vec<Worker>,
    shelf: Shelf,
}

/// What one thread works with.
struct Worker {
    outliner: Outliner,
    easel: Easel,
    /// Draws the scenes that are inside paints.
    nested: Option<Box<Renderer>>,
}

/// The size of a picture that is streamed, and of its strips.
#[derive(Clone, Copy, Debug)]
pub struct Strips {
    /// Pixels in a row.
    pub width: u32,
    /// Rows in the picture.
    pub height: u32,
    /// The most rows in a strip, which is rounded up to a multiple of 16. Any strip may have fewer.
    pub rows: u32,
}

/// Some finished rows of a picture.
#[derive(Debug)]
pub struct Strip<'a, P> {
    /// The first row.
    pub top: u32,
    /// Pixels in a row.
    pub width: u32,
    /// Whole rows, with no padding. They may be overwritten.
    pub pixels: &'a mut [P],
}

impl Renderer {
    /// A renderer that uses all threads and the widest vector instructions of this processor.
    pub fn new() -> Self {
        Self {
            threads: threads::available(),
            level: Level::new(),
            limits: Limits::default(),
            workers: Vec::new(),
            shelf: Shelf::default(),
        }
    }

    /// Uses at most this many threads, the caller's included; 0 means all. The pixels are the same for any number.
    pub fn with_threads(self, count: usize) -> Self {
        Self { threads: if count == 0 { threads::available() } else { count }, ..self }
    }

    /// Uses these vector instructions.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, workers: Vec::new(), ..self }
    }

    /// Sets the bounds on what a picture may cost.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Draws `scene` on a new surface.
    pub fn render<P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        width: u32,
        height: u32,
    ) -> Result<Surface<P>, Error> {
        let mut surface = Surface::new(width, height)?;
        crate::pages::prefer_huge(surface.pixels_mut());
        self.draw(scene, &view.with_background(view.background.unwrap_or(Color::TRANSPARENT)), &mut surface)?;
        Ok(surface)
    }

    /// Draws `scene` on `target`. After an error past a limit, some of its rows may have been drawn.
    pub fn draw<'a, P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        target: impl Into<SurfaceMut<'a, P>>,
    ) -> Result<(), Error> {
        let target = target.into();
        let job = Job::new::<P>(scene, view, target.width(), target.height(), self.limits)?;
        let stride = target.stride().saturating_mul(size_of::<P>());
        self.draw_bytes(&job, bytemuck::cast_slice_mut(target.into_pixels()), stride)
    }

    fn draw_bytes(&mut self, job: &Job<'_>, bytes: &mut [u8], stride: usize) -> Result<(), Error> {
        let is_large = job.view.background.is_some() && job.width * job.height * job.pixel_bytes >= LARGE_SURFACE;
        self.for_each_shelf(job, job.panel_side(), |shelf, workers, top, rows| {
            let bands = bytes[top * stride..].chunks_mut(stride.saturating_mul(ROWS)).take(rows.div_ceil(ROWS));
            threads::for_each(workers, bands.enumerate(), |worker, (band, bytes)| {
                let count = ROWS.min(rows - band * ROWS);
                shelf.paint(job, band, worker, Rows { bytes, stride, width: job.width, count, is_large });
            });
            Ok(())
        })
    }

    /// Draws a picture of any size in strips, with memory that follows its width and not its area.
    ///
    /// Each strip goes to `encode` on the thread that drew it, while it is still in the cache, together with a `W` that
    /// is that thread's own. The results go to `write` on the calling thread, from the top down.
    pub fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        strips: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        mut write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let view = view.with_background(view.background.unwrap_or(Color::TRANSPARENT));
        let job = Job::new::<P>(scene, &view, strips.width, strips.height, self.limits)?;
        let stride = job.width.max(1) * size_of::<P>();
        let strip_rows = (strips.rows as usize).clamp(1, job.panel_side()).next_multiple_of(ROWS);
        let most_rows = ((STREAMED_BYTES / stride).min(job.panel_side()) / strip_rows).max(1) * strip_rows;
        let mut states: Vec<(W, Option<Surface<P>>)> = Vec::new();
        self.for_each_shelf(&job, most_rows, |shelf, workers, top, rows| {
            let mut results: Vec<Option<T>> = (0..rows.div_ceil(strip_rows)).map(|_| None).collect();
            states.resize_with(workers.len().max(states.len()), Default::default);
            let mut workers: Vec<_> = workers.iter_mut().zip(&mut states).collect();
            threads::try_for_each(
                &mut workers,
                results.iter_mut().enumerate(),
                |(worker, (state, buffer)), (strip, result)| {
                    let buffer = match buffer {
                        Some(buffer) => buffer,
                        None => buffer.insert(Surface::new(strips.width, strip_rows.min(job.height) as u32)?),
                    };
                    let first = strip * strip_rows;
                    let pixels = &mut buffer.pixels_mut()[..strip_rows.min(rows - first) * job.width];
                    for (band, bytes) in
                        (first / ROWS..).zip(bytemuck::cast_slice_mut(pixels).chunks_mut(stride * ROWS))
                    {
                        let count = bytes.len() / stride;
                        shelf.paint(
                            &job,
                            band,
                            worker,
                            Rows { bytes, stride, width: job.width, count, is_large: false },
                        );
                    }
                    *result = Some(encode(state, Strip { top: (top + first) as u32, width: strips.width, pixels }));
                    Ok::<_, Error>(())
                },
            )?;
            results.into_iter().flatten().try_for_each(&mut write)
        })
    }

    /// Prepares each shelf in turn, and passes it to `paint` with the workers worth using, its first row and its rows.
    fn for_each_shelf<E: From<Error>>(
        &mut self,
        job: &Job<'_>,
        mut most_rows: usize,
        mut paint: impl FnMut(&Shelf, &mut [Worker], usize, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let threads = self.threads.min(job.painters(job.height) + job.scene.textures.len());
        while self.workers.len() < threads {
            self.workers.push(Worker { outliner: Outliner::new(self.level), easel: Easel::default(), nested: None });
        }
        let mut top = 0;
        while top < job.height {
            let rows = self.shelf.prepare(job, top, &mut most_rows, &mut self.workers[..threads])?;
            paint(&self.shelf, &mut self.workers[..threads.min(job.painters(rows))], top, rows)?;
            top += rows;
        }
        self.shelf.release_textures();
        Ok(())
    }
}

impl Default for Renderer {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { threads, level, limits, .. } = self;
        f.debug_struct("Renderer").field("threads", threads).field("level", level).field("limits", limits).finish()
    }
}

impl DrawScene for Renderer {
    fn draw_scene(&mut self, scene: &Scene, view: &View, limits: Limits, target: SurfaceMut<'_>) -> Result<(), Error> {
        self.limits = limits;
        self.draw(scene, view, target)
    }
}

impl Worker {
    fn nested(&mut self, threads: usize) -> &mut Renderer {
        let nested = self.nested.get_or_insert_with(|| Box::new(Renderer::new().with_level(self.outliner.batch.level)));
        nested.threads = threads;
        nested
    }
}
