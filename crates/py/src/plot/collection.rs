//! Collections: many paths, each with its own offset, transform, colours and pen.

use super::arguments::{Dashes, Hatch, State, affine, color};
use super::canvas::Canvas;
use super::shapes::Stamp;
use crate::coded_path::{PathView, should_snap};
use crate::error::Result;
use drypoint::kurbo::{Affine, PathEl, Point, Vec2};
use drypoint::{Antialias, Color};

/// The properties of a collection's items. Each array repeats if it is shorter than the collection, and may be empty.
pub struct Collection<'a> {
    /// It follows an item's own transform.
    pub master: Affine,
    pub transforms: &'a [[[f64; 3]; 3]],
    /// Under `offset_transform`, they move the items last of all.
    pub offsets: &'a [[f64; 2]],
    pub offset_transform: Affine,
    pub faces: &'a [[f64; 4]],
    pub edges: &'a [[f64; 4]],
    pub hatch_colors: &'a [[f64; 4]],
    /// In points.
    pub widths: &'a [f64],
    pub dashes: &'a [Dashes],
    pub antialiased: &'a [u8],
    /// The items abut, as the cells of a mesh do, and no seam may show between them.
    pub is_tiling: bool,
}

/// The path of an item.
#[derive(Clone, Copy)]
pub enum ItemPath<'a> {
    Borrowed(PathView<'a>),
    /// A cell of a mesh, as a polyline that returns to its start.
    Cell([[f64; 2]; 5]),
}

impl<'a> From<PathView<'a>> for ItemPath<'a> {
    fn from(path: PathView<'a>) -> Self {
        Self::Borrowed(path)
    }
}

impl ItemPath<'_> {
    fn view(&self) -> PathView<'_> {
        match self {
            Self::Borrowed(path) => *path,
            Self::Cell(vertices) => PathView { vertices, codes: None },
        }
    }
}

/// An item's entry in an array that repeats.
#[inline]
pub fn cycled<T>(values: &[T], item: usize) -> Option<&T> {
    match values {
        [] => None,
        [only] => Some(only),
        _ => values.get(item).or_else(|| values.get(item % values.len())),
    }
}

impl Collection<'_> {
    pub fn has_edges(&self) -> bool {
        self.edges.iter().any(|edge| edge[3] > 0.0)
            && (self.widths.is_empty() || self.widths.iter().any(|&it| it > 0.0))
    }

    pub fn is_antialiased(&self) -> bool {
        self.antialiased.iter().any(|&flag| flag != 0)
    }

    /// How far an item is moved, in the surface's pixels.
    #[inline]
    pub fn offset(&self, item: usize) -> Vec2 {
        let offset =
            cycled(self.offsets, item).map_or(Point::ORIGIN, |&[x, y]| self.offset_transform * Point::new(x, y));
        Vec2::new(offset.x, -offset.y)
    }

    #[inline]
    fn transform(&self, item: usize) -> Affine {
        cycled(self.transforms, item).map_or(self.master, |own| self.master * affine(own))
    }

    #[inline]
    fn state<'s>(&'s self, shared: &State<'s>, item: usize) -> State<'s> {
        let hatch_color = cycled(self.hatch_colors, item).copied().map(color);
        State {
            color: cycled(self.edges, item).copied().map_or(Color::TRANSPARENT, color),
            width: cycled(self.widths, item).copied().unwrap_or(1.0),
            dashes: cycled(self.dashes, item).unwrap_or(shared.dashes),
            antialiased: cycled(self.antialiased, item).is_none_or(|&flag| flag != 0),
            hatch: shared.hatch.map(|hatch| Hatch { color: hatch_color.unwrap_or(hatch.color), ..hatch }),
            is_tile: self.is_tiling,
            ..*shared
        }
    }
}

impl Canvas {
    /// Draws an item for each of the `path_count` paths, or for each offset if those are more.
    pub fn draw_collection<'a>(
        &mut self,
        shared: &State<'_>,
        collection: &Collection<'_>,
        path_count: usize,
        path_of: impl Fn(usize) -> ItemPath<'a>,
    ) -> Result<()> {
        if path_count == 0 {
            return Ok(());
        }
        // Without antialiasing each pixel belongs to one item, and edges hide what seams there are.
        let needs_samples = collection.is_tiling && collection.is_antialiased() && !collection.has_edges();
        self.begin(shared, if needs_samples { Antialias::Seamless } else { Antialias::Area })?;
        let mut stamp = (path_count == 1).then(|| self.stamp(shared, collection, path_of(0).view())).flatten();
        for item in 0..path_count.max(collection.offsets.len()) {
            let (state, offset) = (collection.state(shared, item), collection.offset(item));
            let face = cycled(collection.faces, item).copied().map_or(Color::TRANSPARENT, color);
            match &mut stamp {
                Some(stamp) => self.draw_stamp(&state, stamp, offset, face)?,
                None => {
                    let transform = (self.flip() * collection.transform(item)).then_translate(offset);
                    self.draw_outline(&state, path_of(item % path_count).view(), transform, face)?;
                }
            }
        }
        Ok(())
    }

    /// The outline that all the items share, if they differ only in where they are.
    fn stamp(&self, shared: &State<'_>, collection: &Collection<'_>, path: PathView<'_>) -> Option<Stamp> {
        if collection.offsets.len() < 2 || collection.transforms.windows(2).any(|pair| pair[0] != pair[1]) {
            return None;
        }
        let elements: Vec<PathEl> = path.elements(self.flip() * collection.transform(0)).collect();
        let widest = collection.widths.iter().copied().fold(1.0, f64::max);
        let margin = self.pen(&State { width: widest, antialiased: false, ..*shared }).reach();
        (!should_snap(shared.snap, path.len(), &elements)).then(|| Stamp::new(elements, margin))
    }
}
