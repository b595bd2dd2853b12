//! How documents are drawn.

use std::num::NonZeroUsize;
use std::time::Duration;

use drypoint_codecs::encode;
use drypoint_raster::{Limits, threads};
use drypoint_scene::kurbo::Rect;
use drypoint_scene::{Antialias, Cancel, Color, View};

use super::Error;
use super::canvas::{Canvas, Fit};
use crate::engine::Choice;

/// How documents are drawn.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The size of each image.
    pub fit: Fit,
    /// The background colour. If it is opaque, files have no alpha channel.
    pub background: Color,
    /// How edges are smoothed.
    pub antialias: Antialias,
    /// How image files are encoded.
    pub encoding: encode::Options,
    /// The device to draw on.
    pub device: Choice,
    /// The most threads to use, or `None` for all.
    pub threads: Option<NonZeroUsize>,
    /// The most pixels that an image may have. The default depends on who chose its size: see [`budget`](Self::budget).
    pub max_pixels: Option<u64>,
    /// The most bytes that an image's file may have. By default that grows with the size that is asked for.
    pub max_output_bytes: Option<u64>,
    /// The limits on drawing one image. [`Limits::work_per_pixel`] counts only the pixels that the caller asked for.
    pub limits: Limits,
    /// Set this if the documents are trusted. Their own sizes then get the higher limits of a size that the caller
    /// asked for.
    pub trusts_size: bool,
    /// Stops all work once it is cancelled.
    pub cancel: Cancel,
    /// The time limit for one call. In a batch, it applies to each file.
    pub timeout: Option<Duration>,
}

impl Settings {
    /// Returns the size of the image of `area`, and the view that fills it. Use [`View::window`] to draw a part of it.
    pub fn layout(&self, area: Rect) -> Result<(Canvas, View), Error> {
        let canvas = self.fit.canvas(area)?;
        Ok((canvas, View::new(canvas.transform).with_background(self.background).with_antialias(self.antialias)))
    }

    /// Returns a token that combines [`cancel`](Self::cancel) with the [`timeout`](Self::timeout), counted from now.
    pub fn start_clock(&self) -> Cancel {
        self.timeout.map_or_else(|| self.cancel.clone(), |timeout| self.cancel.with_timeout(timeout))
    }

    /// Limits the work of drawing one image to `units`, whatever its size. By default the limit grows with the size.
    pub fn set_max_work(&mut self, units: u64) {
        self.limits.work = units;
        self.limits.work_per_pixel = 0;
    }

    /// Raises [`Limits::layer_depth`], if necessary, so that SVG elements that are nested `depth` deep can be drawn.
    pub fn allow_element_depth(&mut self, depth: u32) {
        /// An element takes up to a layer for its group, one for a clip and one for a mask.
        const LAYERS_PER_ELEMENT: usize = 3;
        self.limits.layer_depth = self.limits.layer_depth.max(LAYERS_PER_ELEMENT * depth as usize);
    }

    /// The most threads that will be used.
    pub fn thread_count(&self) -> usize {
        self.threads.map_or_else(threads::available, NonZeroUsize::get)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            fit: Fit::default(),
            background: Color::TRANSPARENT,
            antialias: Antialias::Area,
            encoding: encode::Options::default(),
            device: Choice::Auto,
            threads: None,
            max_pixels: None,
            max_output_bytes: None,
            limits: Limits::default(),
            trusts_size: false,
            cancel: Cancel::new(),
            timeout: None,
        }
    }
}
