//! How documents are drawn.

use std::num::NonZeroUsize;
use std::time::Duration;

use drypoint_codecs::picture;
use drypoint_raster::{Limits, threads};
use drypoint_scene::kurbo::Rect;
use drypoint_scene::{Antialias, Cancel, Color, View};

use super::Error;
use super::canvas::{Canvas, Fit};
use crate::engine::Choice;

/// How documents are drawn.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The size of each picture.
    pub fit: Fit,
    /// What lies beneath the drawing. If it is opaque, files have no alpha channel.
    pub background: Color,
    /// How edges are smoothed.
    pub antialias: Antialias,
    /// How picture files are encoded.
    pub encoding: picture::Options,
    /// Where to draw.
    pub device: Choice,
    /// The most threads to use; all, if `None`.
    pub threads: Option<NonZeroUsize>,
    /// The most pixels that a picture may have. By default that depends on who chose its size: see
    /// [`allowance`](Self::allowance).
    pub max_pixels: Option<u64>,
    /// The most bytes that a picture's file may have. By default that grows with the size that is asked for.
    pub max_output_bytes: Option<u64>,
    /// What drawing one picture may take. Only the pixels that are asked for earn [`Limits::work_per_pixel`].
    pub limits: Limits,
    /// True if the documents' own sizes are the caller's choice and not a stranger's, so that they count as asked for.
    pub trusts_size: bool,
    /// Stops all work once it is cancelled.
    pub cancel: Cancel,
    /// How long one call may take; in a batch, one file.
    pub timeout: Option<Duration>,
}

impl Settings {
    /// The size of the picture of `area`, and the view that fills it. [`View::window`] gives any part of that.
    pub fn layout(&self, area: Rect) -> Result<(Canvas, View), Error> {
        let canvas = self.fit.canvas(area)?;
        Ok((canvas, View::new(canvas.transform).with_background(self.background).with_antialias(self.antialias)))
    }

    /// The token for work that starts now.
    pub fn start_clock(&self) -> Cancel {
        self.timeout.map_or_else(|| self.cancel.clone(), |timeout| self.cancel.with_timeout(timeout))
    }

    pub(super) fn thread_count(&self) -> usize {
        self.threads.map_or_else(threads::available, NonZeroUsize::get)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            fit: Fit::default(),
            background: Color::TRANSPARENT,
            antialias: Antialias::Area,
            encoding: picture::Options::default(),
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
