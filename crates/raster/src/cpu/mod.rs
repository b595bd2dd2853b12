//! The CPU engine, which draws with SIMD instructions.
//!
//! An image is drawn a `section` of rows at a time, in two phases that each run on all threads:
//!
//! 1. The plan's commands are cut into `chunk`s. Each is planned and outlined, and its lines are sorted into `bins` for
//!    bands of 16 rows. Outlines that a scene `repeats` are flattened once, and the smallest become `sprites`.
//! 2. Each `band` is painted in one thread's cache, with one lane for each row. For each shape in turn, `coverage` adds
//!    up its lines, `overlap` corrects them where the shape overlaps itself, and `sweep` paints it onto a `plane`. The
//!    finished band is transposed once, to the `output`.

pub mod area;
mod band;
mod bins;
mod blend;
mod chunk;
mod coverage;
mod draw_call;
mod format;
mod gradient;
mod image;
mod image_rows;
mod output;
mod overlap;
mod plane;
mod precision;
mod repeats;
mod sample_rows;
mod samples;
mod section;
mod shade;
mod slopes;
mod solid;
mod sprites;
mod sweep;
mod texels;
mod unorm15;

pub use crate::render::{Strip, Strips};
pub use fearless_simd::Level;

use crate::budget::Account;
use crate::render::cleared;
use crate::texture::DrawScene;
use crate::{Error, Limits, Render, threads};
use band::BandPainter;
use bins::ROWS;
use draw_call::DrawCall;
use drypoint_scene::{Cancel, Pixel, Scene, Surface, SurfaceMut, View};
use output::Rows;
use section::Section;
use std::fmt;

/// A surface of at least this many bytes is written with non-temporal stores, which bypass the cache.
const LARGE_SURFACE: usize = 24 << 20;
/// [`Renderer::stream`] holds the results of no more than this many bytes of pixels at once.
const STREAMED_BYTES: usize = 64 << 20;
/// A renderer for nested scenes (pattern tiles and filter inputs) keeps no more than this many bytes, since there can
/// be one for each level of nesting on each thread.
const NESTED_BYTES: u64 = 4 << 20;

/// Draws scenes on the CPU. It reuses its working memory, so drawing in a loop allocates only for images, patterns and
/// filters.
pub struct Renderer {
    /// Zero means all threads. Counting them reads several files, so that is put off until they are needed.
    threads: usize,
    level: Level,
    limits: Limits,
    cancel: Cancel,
    section: Section<Self>,
    painters: Vec<BandPainter>,
}

impl Renderer {
    /// A renderer that uses all threads and the widest vector instructions of this processor.
    pub fn new() -> Self {
        Self {
            threads: 0,
            level: Level::new(),
            limits: Limits::default(),
            cancel: Cancel::new(),
            section: Section::default(),
            painters: Vec::new(),
        }
    }

    /// Uses at most this many threads, the caller's included; 0 means all. The pixels are the same for any number.
    pub fn with_threads(self, count: usize) -> Self {
        Self { threads: count, ..self }
    }

    /// Uses this SIMD instruction set in place of the widest one available.
    #[doc(hidden)]
    pub fn with_level(self, level: Level) -> Self {
        Self { level, section: Section::default(), ..self }
    }

    /// Sets the limits on the work and memory of an image.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the limits on work and memory for later images.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Sets the token that stops later images with [`Error::Cancelled`].
    pub fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    /// Draws `scene` on a new surface.
    pub fn render<P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        width: u32,
        height: u32,
    ) -> Result<Surface<P>, Error> {
        Render::render(self, scene, view, width, height)
    }

    /// Draws `scene` on `target`. After an error, some of its rows may have been drawn.
    pub fn draw<'a, P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        target: impl Into<SurfaceMut<'a, P>>,
    ) -> Result<(), Error> {
        let target = target.into();
        let account = self.account(target.width(), target.height());
        self.draw_on(scene, view, &account, target).map(drop)
    }

    fn account(&self, width: u32, height: u32) -> Account {
        Account::new(self.limits, &self.cancel, u64::from(width) * u64::from(height))
    }

    fn job<'a, P: Pixel>(
        &self,
        scene: &'a Scene,
        view: &View,
        [width, height]: [u32; 2],
        account: &'a Account,
    ) -> Result<DrawCall<'a>, Error> {
        view.validate()?;
        account.check()?;
        Ok(DrawCall {
            scene: account.limits.check_scene(scene)?,
            view: *view,
            width: width as usize,
            height: if width == 0 { 0 } else { height as usize },
            pixel_bytes: size_of::<P>(),
            account,
            threads: if self.threads == 0 { threads::available() } else { self.threads },
            level: self.level,
        })
    }

    /// Returns the peak memory that any section used.
    fn draw_on<P: Pixel>(
        &mut self,
        scene: &Scene,
        view: &View,
        account: &Account,
        target: SurfaceMut<'_, P>,
    ) -> Result<u64, Error> {
        let job = self.job::<P>(scene, view, [target.width(), target.height()], account)?;
        let stride = target.stride().saturating_mul(size_of::<P>());
        self.draw_bytes(&job, bytemuck::cast_slice_mut(target.into_pixels()), stride)
    }

    fn draw_bytes(&mut self, job: &DrawCall<'_>, bytes: &mut [u8], stride: usize) -> Result<u64, Error> {
        let is_large = job.view.background.is_some() && job.width * job.height * job.pixel_bytes >= LARGE_SURFACE;
        self.for_each_section(job, job.panel_side(), |section, painters, top| {
            let bands = bytes[top * stride..].chunks_mut(stride.saturating_mul(ROWS)).take(section.rows.div_ceil(ROWS));
            threads::try_for_each(painters, bands.enumerate(), |painter, (band, bytes)| {
                let count = ROWS.min(section.rows - band * ROWS);
                section.paint(job, band, painter, Rows { bytes, stride, width: job.width, count, is_large })
            })
        })
    }

    /// Draws an image of any size in strips. Memory use is proportional to the image's width, not its area.
    ///
    /// Each strip is passed to `encode` on the thread that drew it, while it is still in the cache, together with
    /// per-thread state of type `W`. The results are passed to `write` on the calling thread, in order from the top.
    pub fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        strips: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        mut write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let view = cleared(view);
        let account = self.account(strips.width, strips.height);
        let job = self.job::<P>(scene, &view, [strips.width, strips.height], &account)?;
        let stride = job.width.max(1) * size_of::<P>();
        let strip_rows = (strips.rows as usize).clamp(1, job.panel_side()).next_multiple_of(ROWS);
        let most_rows = ((STREAMED_BYTES / stride).min(job.panel_side()) / strip_rows).max(1) * strip_rows;
        let mut states: Vec<(W, Option<Surface<P>>)> = Vec::new();
        let drawn = self.for_each_section(&job, most_rows, |section, painters, top| {
            let mut results: Vec<Option<T>> = (0..section.rows.div_ceil(strip_rows)).map(|_| None).collect();
            states.resize_with(painters.len().max(states.len()), Default::default);
            let mut workers: Vec<_> = painters.iter_mut().zip(&mut states).collect();
            let tasks = results.iter_mut().enumerate();
            threads::try_for_each(&mut workers, tasks, |(painter, (state, buffer)), (strip, result)| {
                let buffer = match buffer {
                    Some(buffer) => buffer,
                    None => buffer.insert(Surface::new(strips.width, strip_rows.min(job.height) as u32)?),
                };
                let first = strip * strip_rows;
                let pixels = &mut buffer.pixels_mut()[..strip_rows.min(section.rows - first) * job.width];
                for (band, bytes) in (first / ROWS..).zip(bytemuck::cast_slice_mut(pixels).chunks_mut(stride * ROWS)) {
                    let count = bytes.len() / stride;
                    let rows = Rows { bytes, stride, width: job.width, count, is_large: false };
                    section.paint(&job, band, painter, rows)?;
                }
                *result = Some(encode(state, Strip { top: (top + first) as u32, width: strips.width, pixels }));
                Ok::<_, Error>(())
            })?;
            results.into_iter().flatten().try_for_each(&mut write)
        });
        drawn.map(drop)
    }

    /// Prepares each section in turn, and calls `paint` with it, one painter for each thread to use, and its first row.
    /// Returns the peak memory that any section used.
    fn for_each_section<E: From<Error>>(
        &mut self,
        job: &DrawCall<'_>,
        mut most_rows: usize,
        mut paint: impl FnMut(&Section<Self>, &mut [BandPainter], usize) -> Result<(), E>,
    ) -> Result<u64, E> {
        let (mut top, mut most_bytes) = (0, 0);
        while top < job.height {
            let budget = self.section.prepare(job, top, &mut most_rows, || Self::new().with_level(job.level))?;
            let painters = self.section.painters(job);
            self.painters.resize_with(painters.max(self.painters.len()), BandPainter::default);
            let outcome = paint(&self.section, &mut self.painters[..painters], top);
            self.section.release(&budget, job.account.limits.geometry_bytes / 2);
            // A band that was stopped halfway leaves part of a shape in its painter.
            outcome.inspect_err(|_| self.painters.clear())?;
            most_bytes = most_bytes.max(budget.bytes());
            top += self.section.rows;
        }
        Ok(most_bytes)
    }
}

impl Render for Renderer {
    fn set_limits(&mut self, limits: Limits) {
        self.set_limits(limits);
    }

    fn set_cancel(&mut self, cancel: Cancel) {
        self.set_cancel(cancel);
    }

    fn draw<P: Pixel>(&mut self, scene: &Scene, view: &View, target: SurfaceMut<'_, P>) -> Result<(), Error> {
        self.draw(scene, view, target)
    }

    fn stream<P: Pixel, W: Default + Send, T: Send, E: From<Error>>(
        &mut self,
        scene: &Scene,
        view: &View,
        strips: Strips,
        encode: impl Fn(&mut W, Strip<'_, P>) -> T + Sync,
        write: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.stream(scene, view, strips, encode, write)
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
    fn draw_scene(
        &mut self,
        scene: &Scene,
        view: &View,
        account: &Account,
        threads: usize,
        target: SurfaceMut<'_>,
    ) -> Result<(), Error> {
        self.threads = threads;
        let outcome = self.draw_on(scene, view, account, target);
        if !outcome.as_ref().is_ok_and(|&bytes| bytes <= NESTED_BYTES) {
            self.section = Section::default();
        }
        outcome.map(drop)
    }
}
