//! A batch of polygons, to be turned into masks.

use kurbo::{Point, Rect};
use std::ops::Range;

/// Why coordinates do not make a batch of polygons.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum PolygonError {
    #[error("feature {item}: the point ({x}, {y}) is not finite")]
    NotFinite { item: usize, x: f64, y: f64 },
    #[error("there must be 1 to 3 arrays of offsets (rings, polygons, multipolygons), not {0}")]
    Depth(usize),
    #[error("feature {item}: the offsets {start} to {end} of array {level} do not lie in order within 0 to {limit}")]
    Offsets { item: usize, level: usize, start: i64, end: i64, limit: usize },
}

/// A list of items, each of which makes one mask.
///
/// An item is the union of its parts. A part is what lies inside its first ring and inside none of the others, which
/// are its holes. Rings may wind either way, cross themselves and each other, and repeat their first point or not.
/// Every coordinate is finite.
///
/// ```
/// let mut polygons = drypoint_scene::Polygons::new();
/// let mut item = polygons.item();
/// item.shell([(0.0, 0.0), (9.0, 0.0), (9.0, 9.0), (0.0, 9.0)]);
/// item.hole([(1.0, 1.0), (5.0, 1.0), (1.0, 5.0)]);
/// item.finish()?;
/// assert_eq!(polygons.rings(0).count(), 2);
/// # Ok::<(), drypoint_scene::PolygonError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Polygons {
    points: Vec<Point>,
    rings: Vec<RingRecord>,
    items: Vec<ItemRecord>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct RingRecord {
    points: Range<usize>,
    is_hole: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct ItemRecord {
    rings: Range<usize>,
    is_mosaic: bool,
}

/// One ring of an item.
#[derive(Clone, Copy, Debug)]
pub struct Ring<'a> {
    /// The corners, in order.
    pub points: &'a [Point],
    /// Whether it is cut out of the last ring before it that is not a hole.
    pub is_hole: bool,
}

impl Polygons {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads GeoArrow's layout, which `shapely.to_ragged_array` gives. `offsets[0]` divides `points` into rings,
    /// `offsets[1]` rings into polygons, and `offsets[2]` polygons into multipolygons. The last array makes the items.
    pub fn from_ragged(points: &[[f64; 2]], offsets: &[&[i64]]) -> Result<Self, PolygonError> {
        let Some(outermost) = offsets.last().filter(|_| offsets.len() <= 3) else {
            return Err(PolygonError::Depth(offsets.len()));
        };
        let count = |offsets: &[i64]| offsets.len().saturating_sub(1);
        let mut polygons = Self::new();
        polygons.points.reserve(points.len());
        for item in 0..count(outermost) {
            let children = |level: usize, index: usize| {
                let Some(array) = offsets.get(level) else { return Ok(index..index + 1) };
                let limit = if level == 0 { points.len() } else { count(offsets[level - 1]) };
                let (start, end) = (array[index], array[index + 1]);
                if start < 0 || end < start || end as usize > limit {
                    return Err(PolygonError::Offsets { item, level, start, end, limit });
                }
                Ok(start as usize..end as usize)
            };
            let mut builder = polygons.item();
            for part in children(2, item)? {
                for (position, ring) in children(1, part)?.enumerate() {
                    builder.ring(points[children(0, ring)?].iter().map(|&[x, y]| (x, y)), position > 0);
                }
            }
            builder.finish()?;
        }
        Ok(polygons)
    }

    /// Starts an item. It joins the batch at [`ItemBuilder::finish`].
    pub fn item(&mut self) -> ItemBuilder<'_> {
        ItemBuilder { polygons: self }
    }

    /// Adds an item of one ring.
    pub fn push(&mut self, ring: impl IntoIterator<Item: Into<Point>>) -> Result<(), PolygonError> {
        let mut item = self.item();
        item.shell(ring);
        item.finish()
    }

    /// Adds an item made of rectangles that may abut but must not overlap, such as the runs of a bitmap. It is drawn
    /// with no search for overlaps.
    pub fn push_mosaic(&mut self, rectangles: impl IntoIterator<Item = Rect>) -> Result<(), PolygonError> {
        let mut item = self.item();
        for Rect { x0, y0, x1, y1 } in rectangles {
            item.shell([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]);
        }
        item.finish_as(true)
    }

    /// How many items there are.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The rings of an item, each shell followed by its holes. Panics if there is no such item.
    pub fn rings(&self, item: usize) -> impl Iterator<Item = Ring<'_>> {
        let rings = self.rings[self.items[item].rings.clone()].iter();
        rings.map(|ring| Ring { points: &self.points[ring.points.clone()], is_hole: ring.is_hole })
    }

    /// Whether an item came from [`Self::push_mosaic`]. Panics if there is no such item.
    pub fn is_mosaic(&self, item: usize) -> bool {
        self.items[item].is_mosaic
    }

    /// The box round an item's shells, if it has any points. Panics if there is no such item.
    pub fn bounds(&self, item: usize) -> Option<Rect> {
        let mut points = self.rings(item).filter(|ring| !ring.is_hole).flat_map(|ring| ring.points);
        let first = *points.next()?;
        Some(points.fold(Rect::from_points(first, first), |bounds, &point| bounds.union_pt(point)))
    }

    /// A copy of some items. Panics if one does not exist.
    pub fn select(&self, items: impl IntoIterator<Item = usize>) -> Self {
        let mut copy = Self::new();
        for item in items {
            let mut builder = copy.item();
            self.rings(item).for_each(|ring| builder.ring(ring.points.iter().copied(), ring.is_hole));
            builder.commit(self.is_mosaic(item));
        }
        copy
    }

    /// How many rings and points the finished items have.
    fn finished(&self) -> (usize, usize) {
        let rings = self.items.last().map_or(0, |item| item.rings.end);
        (rings, self.rings[..rings].last().map_or(0, |ring| ring.points.end))
    }
}

/// An item under construction. Dropped unfinished, it leaves the batch as it was.
pub struct ItemBuilder<'a> {
    polygons: &'a mut Polygons,
}

impl ItemBuilder<'_> {
    /// Starts a part.
    pub fn shell(&mut self, points: impl IntoIterator<Item: Into<Point>>) {
        self.ring(points, false);
    }

    /// Cuts a hole in the last part.
    pub fn hole(&mut self, points: impl IntoIterator<Item: Into<Point>>) {
        self.ring(points, true);
    }

    /// Adds a hole or a shell.
    pub fn ring(&mut self, points: impl IntoIterator<Item: Into<Point>>, is_hole: bool) {
        let start = self.polygons.points.len();
        self.polygons.points.extend(points.into_iter().map(Into::into));
        self.polygons.rings.push(RingRecord { points: start..self.polygons.points.len(), is_hole });
    }

    /// Adds the item to the batch, unless a coordinate is not finite.
    pub fn finish(self) -> Result<(), PolygonError> {
        self.finish_as(false)
    }

    fn finish_as(self, is_mosaic: bool) -> Result<(), PolygonError> {
        let (_, first_point) = self.polygons.finished();
        if let Some(&Point { x, y }) = self.polygons.points[first_point..].iter().find(|point| !point.is_finite()) {
            return Err(PolygonError::NotFinite { item: self.polygons.len(), x, y });
        }
        self.commit(is_mosaic);
        Ok(())
    }

    fn commit(self, is_mosaic: bool) {
        let (first_ring, _) = self.polygons.finished();
        self.polygons.items.push(ItemRecord { rings: first_ring..self.polygons.rings.len(), is_mosaic });
    }
}

impl Drop for ItemBuilder<'_> {
    fn drop(&mut self) {
        let (rings, points) = self.polygons.finished();
        self.polygons.rings.truncate(rings);
        self.polygons.points.truncate(points);
    }
}
