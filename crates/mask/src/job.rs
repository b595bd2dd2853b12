//! A description of the masks to make.

use crate::grid::{Window, is_near};
use crate::precision::NOISE;
use crate::{Error, PixelGrid};
use bytemuck::Zeroable;
use drypoint_scene::{FillRule, Polygons};
use kurbo::Rect;
use std::str::FromStr;

/// The rows of a union or of an image of labels that one thread takes at once.
pub(crate) const STRIP_ROWS: u32 = 256;

/// How the value of a pixel in a mask is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rule {
    /// The fraction of the pixel's area that is covered.
    #[default]
    Coverage,
    /// 1 if at least this fraction of the pixel's area is covered, and otherwise 0.
    Threshold(f32),
    /// 1 if its centre is covered. A centre on an edge belongs to the shape on its right, or below it.
    /// A line has the pixels that Bresenham's method picks, and a point has the pixel that it lies in.
    Centre,
    /// 1 if any of its inside is covered. A shape that only meets its border does not count.
    /// A line has every pixel that it passes through.
    Touch,
}

/// Reads a binary rule: `centre`, `touch` or a threshold.
impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "centre" | "center" => Ok(Self::Centre),
            "touch" => Ok(Self::Touch),
            _ => text.parse().map(Self::Threshold).map_err(|_| Error::Rule(text.into()))?.checked(),
        }
    }
}

impl Rule {
    /// Returns the rule to use where a pixel must be either in or out. [`Self::Coverage`] becomes `Centre`, and the
    /// other rules are unchanged.
    pub fn binary(self) -> Self {
        if self == Self::Coverage { Self::Centre } else { self }
    }

    fn checked(self) -> Result<Self, Error> {
        match self {
            Self::Threshold(level) if !(level > 0.0 && level <= 1.0) => Err(Error::Rule(level.to_string())),
            _ => Ok(self),
        }
    }
}

/// The masks to make: some polygons, a grid, and the rules that turn the polygons into pixels.
#[derive(Clone, Copy, Debug)]
pub struct MaskJob<'a> {
    /// The polygons. Each item makes one mask.
    pub polygons: &'a Polygons,
    /// The size of a mask, and where the polygons fall on it.
    pub grid: &'a PixelGrid,
    /// How the value of a pixel is decided.
    pub rule: Rule,
    /// The fill rule for rings that cross themselves. It makes no difference to other rings.
    pub fill_rule: FillRule,
}

/// Items that reach into some rows of the grid.
pub(crate) struct Strip {
    pub window: Window,
    pub items: Vec<usize>,
}

impl<'a> MaskJob<'a> {
    /// Creates a job that measures coverage. It uses the even-odd rule for rings that cross themselves, as GEOS, GDAL
    /// and COCO do.
    pub fn new(polygons: &'a Polygons, grid: &'a PixelGrid) -> Self {
        Self { polygons, grid, rule: Rule::Coverage, fill_rule: FillRule::EvenOdd }
    }

    /// Sets how the value of a pixel is decided.
    pub fn with_rule(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// If no polygon reaches the grid, returns the bounds of them all, in their own coordinates. That usually means
    /// that the grid's bounds are wrong.
    pub fn bounds_if_all_outside(&self) -> Option<Rect> {
        let items = 0..self.polygons.len();
        let is_any_inside = items.clone().any(|item| self.reach(item, self.grid.window()) != Ok(None));
        items.filter(|_| !is_any_inside).filter_map(|item| self.polygons.bounds(item)).reduce(|a, b| a.union(b))
    }

    /// Returns the left, top, right and bottom of the pixels that an item may cover, or `None` if it misses the grid.
    /// Right and bottom are exclusive. Use it to find which chunks of a raster must be read.
    pub fn extent(&self, item: usize) -> Result<Option<[u32; 4]>, Error> {
        let whole = self.grid.window();
        let sides =
            |it: Window| [it.left - whole.left, it.top - whole.top, it.right() - whole.left, it.bottom() - whole.top];
        Ok(self.reach(item, whole)?.map(sides))
    }

    /// Checks the rule, and that there is a box for each item if there are boxes.
    pub fn check(&self) -> Result<(), Error> {
        self.rule.checked()?;
        self.grid.check(self.polygons.len())
    }

    /// Allocates zeros for `planes` masks. The operating system commits each page only when it is written.
    pub fn zeros<T: Zeroable>(&self, planes: usize) -> Result<Vec<T>, Error> {
        let count = self.element_count(planes);
        let zeros = usize::try_from(count).ok().and_then(|count| bytemuck::try_zeroed_vec(count).ok());
        zeros.ok_or(Error::Memory(count.saturating_mul(size_of::<T>() as u128)))
    }

    /// The part of `window` that an item may reach into.
    pub(crate) fn reach(&self, item: usize, window: Window) -> Result<Option<Window>, Error> {
        let Some(bounds) = self.polygons.bounds(item) else { return Ok(None) };
        let has_lines = self.polygons.lines(item).next().is_some();
        let mut reach: Option<Window> = None;
        for frame in self.grid.frames(item) {
            let bounds = frame.apply_to_box(bounds);
            if !is_near(bounds) {
                return Err(Error::TooFar { item });
            }
            // A line or a point may have pixels though its box has no area.
            if let Some(part) = if has_lines { window.meet_closed(bounds) } else { window.meet(bounds) } {
                reach = Some(reach.map_or(part, |reach| reach.union(part)));
            }
        }
        Ok(reach)
    }

    fn element_count(&self, planes: usize) -> u128 {
        planes as u128 * self.grid.pixel_count() as u128
    }

    /// Like [`Self::check`], for an output of `found` elements that is to hold `planes` masks.
    pub(crate) fn check_output(&self, planes: usize, found: usize) -> Result<(), Error> {
        let needed = self.element_count(planes);
        if found as u128 == needed { self.check() } else { Err(Error::Output { found, needed }) }
    }

    /// The job for an image of `values` values, in which a pixel belongs to an item or does not.
    pub(crate) fn for_labels(&self, values: usize) -> Result<Self, Error> {
        if values != self.polygons.len() {
            return Err(Error::Count { what: "values", found: values, items: self.polygons.len() });
        }
        Ok(self.with_rule(self.rule.binary()))
    }

    /// The coverage of a tile from which a binary mask is 1. One that is reached but for rounding counts.
    pub(crate) fn threshold(&self) -> Option<f32> {
        match self.rule {
            Rule::Coverage => None,
            Rule::Threshold(level) => Some((level - NOISE).max(NOISE)),
            Rule::Centre | Rule::Touch => Some(0.5),
        }
    }

    /// The grid in strips of `rows` rows, each with its items in order.
    pub(crate) fn strips(&self, rows: u32) -> Result<Vec<Strip>, Error> {
        let whole = self.grid.window();
        let mut strips: Vec<Strip> = whole.strips(rows).map(|window| Strip { window, items: Vec::new() }).collect();
        for item in 0..self.polygons.len() {
            let Some(window) = self.reach(item, whole)? else { continue };
            let (first, last) = ((window.top - whole.top) / rows, (window.top + window.height - 1 - whole.top) / rows);
            strips[first as usize..=last as usize].iter_mut().for_each(|strip| strip.items.push(item));
        }
        Ok(strips)
    }
}
