//! How a path becomes an area: filled or stroked.

use crate::error::{self, Error};
use kurbo::Cap;

/// Which winding numbers count as inside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum FillRule {
    /// A point is inside if its winding number is not zero.
    #[default]
    NonZero,
    /// A point is inside if its winding number is odd.
    EvenOdd,
}

/// How to fill a path. Open contours are closed with a straight line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Fill {
    /// The rule that decides which points are inside the path.
    pub rule: FillRule,
    /// If true, everything outside the path is filled instead.
    pub inverted: bool,
    /// If false, a pixel is covered wholly if its centre is, and else not at all.
    pub antialias: bool,
}

impl Fill {
    /// The non-zero rule, anti-aliased.
    pub const NON_ZERO: Self = Self { rule: FillRule::NonZero, inverted: false, antialias: true };
    /// The even-odd rule, anti-aliased.
    pub const EVEN_ODD: Self = Self { rule: FillRule::EvenOdd, ..Self::NON_ZERO };

    /// Fills everything outside the path instead.
    pub const fn inverted(self) -> Self {
        Self { inverted: true, ..self }
    }

    /// Turns anti-aliasing on or off.
    pub const fn with_antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }
}

impl Default for Fill {
    fn default() -> Self {
        Self::NON_ZERO
    }
}

/// The shape of a stroke's corners.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Join {
    /// A sharp corner. It becomes a bevel if it would exceed the miter limit.
    #[default]
    Miter,
    /// A sharp corner that is cut off at the miter limit.
    MiterClip,
    /// A rounded corner.
    Round,
    /// A straight line across the corner.
    Bevel,
}

/// How to stroke a path, as SVG defines it. Lengths are in the path's own units, so they are transformed with the path.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stroke {
    /// The width of the stroke. If it is zero, the stroke is [non-scaling](Stroke::non_scaling): its width is
    /// `min_pixel_width`, and its dashes are in pixels too.
    pub width: f64,
    /// The stroke is drawn at least this many pixels wide, under any transform and view.
    pub min_pixel_width: f64,
    /// The shape of the ends of open contours and of dashes.
    pub cap: Cap,
    /// The shape of corners.
    pub join: Join,
    /// The greatest length of a miter, as a multiple of the width.
    pub miter_limit: f64,
    /// The lengths of dashes and gaps, alternately. A list of odd length is repeated to make it even. The line is solid
    /// if the list is empty or all zeros.
    pub dashes: Vec<f64>,
    /// How far into the dash pattern each subpath starts.
    pub dash_offset: f64,
    /// If false, a pixel is covered wholly if its centre is, and else not at all. A pen narrower than a pixel would then
    /// miss most centres, so it is drawn one pixel wide and that much fainter, as in browsers.
    pub antialias: bool,
}

impl Stroke {
    /// A solid stroke with SVG's defaults: butt caps, and miter joins up to a limit of 4.
    pub const fn new(width: f64) -> Self {
        Self {
            width,
            min_pixel_width: 0.0,
            cap: Cap::Butt,
            join: Join::Miter,
            miter_limit: 4.0,
            dashes: Vec::new(),
            dash_offset: 0.0,
            antialias: true,
        }
    }

    /// A solid stroke that is one pixel wide under any transform and view.
    pub fn hairline() -> Self {
        Self::new(1.0).non_scaling()
    }

    /// Takes the width and the dashes to be in pixels, so that no transform or view changes them.
    pub fn non_scaling(self) -> Self {
        // A width that is invalid is kept, so that drawing reports it.
        let min_pixel_width = if self.width >= 0.0 { self.width.max(self.min_pixel_width) } else { self.width };
        Self { width: 0.0, min_pixel_width, ..self }
    }

    /// Sets the minimum width of the stroke, in pixels.
    pub fn with_min_pixel_width(self, min_pixel_width: f64) -> Self {
        Self { min_pixel_width, ..self }
    }

    /// Sets the shape of the ends.
    pub fn with_cap(self, cap: Cap) -> Self {
        Self { cap, ..self }
    }

    /// Sets the shape of corners.
    pub fn with_join(self, join: Join) -> Self {
        Self { join, ..self }
    }

    /// Sets the greatest length of a miter, as a multiple of the width.
    pub fn with_miter_limit(self, miter_limit: f64) -> Self {
        Self { miter_limit, ..self }
    }

    /// Sets how far into the dash pattern each subpath starts, and the alternating lengths of dashes and gaps.
    pub fn with_dashes(self, offset: f64, dashes: impl Into<Vec<f64>>) -> Self {
        Self { dashes: dashes.into(), dash_offset: offset, ..self }
    }

    /// Turns anti-aliasing on or off.
    pub fn with_antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }

    /// The farthest that the stroke can be from its path, unless its pen is widened to [`Stroke::narrowest_pixels`].
    #[inline]
    #[doc(hidden)]
    pub fn reach(&self) -> f64 {
        self.width * self.reach_per_width()
    }

    /// The width in pixels below which the pen is widened.
    #[inline]
    #[doc(hidden)]
    pub fn narrowest_pixels(&self) -> f64 {
        let is_invisible = self.width == 0.0 && self.min_pixel_width == 0.0;
        if self.antialias || is_invisible { self.min_pixel_width } else { self.min_pixel_width.max(1.0) }
    }

    /// The farthest that the stroke can be from its path, in widths of the pen.
    #[inline]
    #[doc(hidden)]
    pub fn reach_per_width(&self) -> f64 {
        let corner = match self.join {
            Join::Miter => self.miter_limit,
            Join::MiterClip => self.miter_limit + 1.0,
            Join::Round | Join::Bevel => 1.0,
        };
        let end = if self.cap == Cap::Square { std::f64::consts::SQRT_2 } else { 1.0 };
        0.5 * corner.max(end)
    }

    /// Checks the numbers, and leaves either no dashes or an even count of them with a positive sum.
    #[inline]
    pub(crate) fn normalized(mut self) -> Result<Self, Error> {
        /// Corners sharper than this (a tenth of a degree) cannot be told from a U-turn in `f32`.
        const LONGEST_MITER: f64 = 1000.0;

        error::length("a stroke's width", [self.width, self.min_pixel_width])?;
        error::length("a miter limit", [self.miter_limit])?;
        error::length("the length of a dash or gap", self.dashes.iter().copied())?;
        error::finite("a dash offset", [self.dash_offset])?;
        self.miter_limit = self.miter_limit.clamp(1.0, LONGEST_MITER);
        if self.dashes.len() % 2 == 1 {
            self.dashes.extend_from_within(..);
        }
        let period: f64 = self.dashes.iter().sum();
        error::finite("the sum of the dashes", [period])?;
        if period == 0.0 {
            self.dashes.clear();
        }
        Ok(self)
    }
}

/// A [`Fill`] or a [`Stroke`]; either converts into it.
#[derive(Clone, Debug, PartialEq)]
pub enum Style {
    /// Cover the inside of the path.
    Fill(Fill),
    /// Cover what a pen sweeps along the path.
    Stroke(Stroke),
}

impl From<Fill> for Style {
    fn from(fill: Fill) -> Self {
        Self::Fill(fill)
    }
}

impl From<Stroke> for Style {
    fn from(stroke: Stroke) -> Self {
        Self::Stroke(stroke)
    }
}
