//! The keywords that set an image's pixels, and what it may cost.

use crate::error::{Result, argument};
use crate::scene::Scene;
use drypoint::convert::{Fit, Settings};
use drypoint::{Antialias, Color};
use pyo3::prelude::*;
use std::num::NonZeroUsize;
use std::time::Duration;

/// What `_look.py` makes of those keywords.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Look {
    widths: Vec<u32>,
    heights: Vec<u32>,
    zooms: Vec<f32>,
    fit: String,
    background: [f32; 4],
    antialias: String,
    threads: usize,
    timeout: Option<f64>,
    /// Only those that were given, by their keywords.
    limits: Vec<(String, u64)>,
}

impl Look {
    /// Each size to draw at.
    pub fn sizes(&self) -> Result<Vec<Fit>> {
        Ok(Fit { mode: self.fit.parse()?, ..Fit::default() }.series(&self.widths, &self.heights, &self.zooms)?)
    }

    /// The settings for drawing `scene` at the first size.
    pub fn settings(&self, scene: &Scene) -> Result<Settings> {
        let [red, green, blue, alpha] = self.background;
        let mut settings = Settings {
            fit: self.sizes()?[0],
            background: Color::rgba(red, green, blue, alpha),
            antialias: match self.antialias.as_str() {
                "seamless" => Antialias::Seamless,
                "none" => Antialias::None,
                _ => Antialias::Area,
            },
            threads: NonZeroUsize::new(self.threads),
            trusts_size: !scene.is_from_file,
            timeout: duration(self.timeout),
            ..Settings::default()
        };
        settings.allow_element_depth(scene.element_depth);
        for &(ref name, limit) in &self.limits {
            match name.as_str() {
                "max_pixels" => settings.max_pixels = Some(limit),
                "max_output_bytes" => settings.max_output_bytes = Some(limit),
                "max_work" => settings.set_max_work(limit),
                "max_dashes" => settings.limits.dashes = limit,
                "max_geometry_bytes" => settings.limits.geometry_bytes = limit,
                "max_texture_bytes" => settings.limits.texture_bytes = limit,
                "max_layer_depth" => settings.limits.layer_depth = limit.try_into().unwrap_or(usize::MAX),
                _ => return Err(argument(format!("{name} is not a limit on drawing"))),
            }
        }
        Ok(settings)
    }
}

/// A time limit in seconds. One that is too long to hold is none.
pub fn duration(seconds: Option<f64>) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds?.max(0.0)).ok()
}
