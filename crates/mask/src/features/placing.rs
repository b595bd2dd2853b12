//! Putting features on a grid: the checks and warnings that every interface shares.

use super::{Features, RunLengths};
use crate::{Error, Items, MaskJob, Masker, PixelGrid, Rule, Warning};
use drypoint_scene::FillRule;
use kurbo::Point;
use std::collections::{BTreeMap, HashSet};

impl Features {
    /// Returns true if these are annotations whose coordinates are relative to an image.
    pub fn is_in_images(&self) -> bool {
        self.images.is_some() || self.is_normalised
    }

    /// The width and height of the first annotation's image, or of the only image, if the file lists its images.
    pub fn image_size(&self) -> Option<[u32; 2]> {
        match self.images.as_deref() {
            Some([only]) => Some([only.width, only.height]),
            _ => self.annotation(0).image_size,
        }
    }

    /// Checks that these features can be drawn on `grid`, and returns the grid to draw them on. `is_merged` is true if
    /// they all go into one mask.
    ///
    /// Unless the grid has bounds, a transform or boxes, the features' image is stretched over it. Annotations of
    /// several images need boxes, and run lengths with no image must have the grid's size.
    pub fn place(&self, grid: PixelGrid, is_merged: bool) -> Result<PixelGrid, Error> {
        let annotations = || (0..self.polygons.len()).map(|item| self.annotation(item));
        let image_size = self.image_size();
        if !grid.has_boxes() && (is_merged || image_size.is_some()) {
            let images: HashSet<_> = annotations().filter_map(|annotation| annotation.image_id.as_ref()).collect();
            if images.len() > 1 {
                return Err(Error::ManyImages(images.len()));
            }
        }
        if !grid.is_in_pixels() {
            return Ok(grid);
        }
        if let Some([width, height]) = if self.is_normalised { Some([1, 1]) } else { image_size } {
            return grid.stretched(Point::new(width.into(), height.into()));
        }
        let size = [grid.width(), grid.height()];
        let other_size = |(item, found): (usize, Option<[u32; 2]>)| Some((item, found.filter(|&found| found != size)?));
        match annotations().map(|annotation| annotation.bitmap_size).enumerate().find_map(other_size) {
            Some((item, found)) => Err(Error::BitmapSize { item, found, grid: size }),
            None => Ok(grid),
        }
    }

    /// Returns the warnings for making masks by `rule` on `grid`. With `None`, each image has its own grid.
    pub fn warnings(&self, rule: Rule, grid: Option<&PixelGrid>) -> Vec<Warning> {
        let polygons = &self.polygons;
        let find = |test: &dyn Fn(usize) -> bool| Items::of((0..polygons.len()).filter(|&item| test(item)));
        let measures_area = matches!(rule, Rule::Coverage | Rule::Threshold(_));
        let has_no_area = |item| polygons.rings(item).next().is_none() && polygons.bounds(item).is_some();
        let warnings = [
            find(&|item| polygons.was_not_finite(item)).map(Warning::NotFinite),
            find(&|item| self.annotation(item).lacks_segmentation).map(Warning::NoSegmentation),
            find(&|item| measures_area && has_no_area(item)).map(Warning::NoArea),
            grid.and_then(|grid| MaskJob::new(polygons, grid).bounds_if_all_outside()).map(Warning::AllOutside),
        ];
        warnings.into_iter().flatten().collect()
    }

    /// Each item's run lengths. Annotations of listed images are each at their own image's size, or resized to `grid`.
    pub fn run_lengths(
        &self,
        masker: &mut Masker,
        grid: Option<&PixelGrid>,
        rule: Rule,
        fill_rule: FillRule,
    ) -> Result<Vec<RunLengths>, Error> {
        let has_images = self.polygons.is_empty() || self.image_size().is_some();
        if !has_images || grid.is_some_and(|grid| !grid.is_in_pixels()) {
            let grid = self.place(grid.ok_or(Error::NoSize)?.clone(), false)?;
            return masker.run_lengths(&MaskJob { polygons: &self.polygons, grid: &grid, rule, fill_rule });
        }
        let mut by_size: BTreeMap<[u32; 2], Vec<usize>> = BTreeMap::new();
        for item in 0..self.polygons.len() {
            by_size.entry(self.annotation(item).image_size.ok_or(Error::NoSize)?).or_default().push(item);
        }
        let mut all = vec![RunLengths::default(); self.polygons.len()];
        for ([width, height], items) in by_size {
            let grid = grid.cloned().map_or_else(|| PixelGrid::new(width, height), Ok)?;
            let grid = grid.stretched(Point::new(width.into(), height.into()))?;
            let job = MaskJob { polygons: &self.polygons.select(items.iter().copied()), grid: &grid, rule, fill_rule };
            let encoded = masker.run_lengths(&job).map_err(|error| error.renumber(|item| items[item]))?;
            items.iter().zip(encoded).for_each(|(&item, encoded)| all[item] = encoded);
        }
        Ok(all)
    }
}
