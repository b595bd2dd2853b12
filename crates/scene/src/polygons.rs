//! A batch of polygons, to be turned into masks.

use kurbo::{Point, Rect};
use std::ops::Range;

/// Why some coordinates could not be made into polygons.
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

/// A list of geometries, called items. Each item makes one mask.
///
/// An item is the union of its parts. A part has an outer ring, called its shell, and any number of holes. Rings may
/// wind either way, may cross themselves and each other, and need not repeat their first point. An item may also have
/// lines and points, which have no area. Every coordinate is finite.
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
    bounds: Rect,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Role {
    Shell,
    Hole,
    Line,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Kind {
    Plain,
    Mosaic,
    /// Empty, in place of an item with a coordinate that is not finite.
    NotFinite,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct ItemRecord {
    rings: Range<usize>,
    kind: Kind,
}

/// One ring or line of an item.
#[derive(Clone, Copy, Debug)]
pub struct Ring<'a> {
    /// The corners, in order.
    pub points: &'a [Point],
    /// The bounding box of the points. If there are none, its minimum exceeds its maximum, so it overlaps nothing.
    pub bounds: Rect,
    /// True if this is a hole in the most recent shell.
    pub is_hole: bool,
}

impl Polygons {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads GeoArrow's layout, which `shapely.to_ragged_array` gives. `offsets[0]` divides `points` into rings,
    /// `offsets[1]` rings into polygons, and `offsets[2]` polygons into multipolygons. The last array makes the items.
    ///
    /// An item with a coordinate that is not finite is left empty: see [`Self::was_not_finite`].
    pub fn from_ragged(points: &[[f64; 2]], offsets: &[&[i64]]) -> Result<Self, PolygonError> {
        Self::read_ragged(points, offsets, [Role::Shell, Role::Hole])
    }

    /// Like [`Self::from_ragged`], but `offsets[0]` divides `points` into lines. A line of one point is a point.
    pub fn from_ragged_lines(points: &[[f64; 2]], offsets: &[&[i64]]) -> Result<Self, PolygonError> {
        Self::read_ragged(points, offsets, [Role::Line; 2])
    }

    /// `roles` are those of a part's first list of points, and of its others.
    fn read_ragged(points: &[[f64; 2]], offsets: &[&[i64]], roles: [Role; 2]) -> Result<Self, PolygonError> {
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
                    builder.add(points[children(0, ring)?].iter().map(|&[x, y]| (x, y)), roles[position.min(1)]);
                }
            }
            builder.finish_or_leave_empty();
        }
        Ok(polygons)
    }

    /// Starts a new item. It is added when [`ItemBuilder::finish`] is called.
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
        item.finish_as(Kind::Mosaic)
    }

    /// Reserves memory for `count` more points.
    pub fn reserve_points(&mut self, count: usize) {
        self.points.reserve(count);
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
        self.records(item).filter(|record| record.role != Role::Line).map(|record| self.view(record))
    }

    /// The lines of an item. A line of one point is a point. Panics if there is no such item.
    pub fn lines(&self, item: usize) -> impl Iterator<Item = Ring<'_>> {
        self.records(item).filter(|record| record.role == Role::Line).map(|record| self.view(record))
    }

    /// Whether an item came from [`Self::push_mosaic`]. Panics if there is no such item.
    pub fn is_mosaic(&self, item: usize) -> bool {
        self.items[item].kind == Kind::Mosaic
    }

    /// Whether an item was left empty because a coordinate was not finite. Panics if there is no such item.
    pub fn was_not_finite(&self, item: usize) -> bool {
        self.items[item].kind == Kind::NotFinite
    }

    /// How many points all the items have.
    pub fn point_count(&self) -> usize {
        self.points.len()
    }

    /// Returns the bounding box of an item's shells and lines, or `None` if it has no points. Panics if there is no
    /// such item.
    pub fn bounds(&self, item: usize) -> Option<Rect> {
        let outer = self.records(item).filter(|record| record.role != Role::Hole && !record.points.is_empty());
        outer.map(|record| record.bounds).reduce(|a, b| a.union(b))
    }

    /// A copy of some items. Panics if one does not exist.
    pub fn select(&self, items: impl IntoIterator<Item = usize>) -> Self {
        self.select_or_empty(items.into_iter().map(Some))
    }

    /// Like [`Self::select`], with an empty item for each `None`.
    pub fn select_or_empty(&self, items: impl IntoIterator<Item = Option<usize>>) -> Self {
        let mut copy = Self::new();
        for item in items {
            let mut builder = copy.item();
            for record in item.into_iter().flat_map(|item| self.records(item)) {
                builder.add(self.view(record).points.iter().copied(), record.role);
            }
            builder.commit(item.map_or(Kind::Plain, |item| self.items[item].kind));
        }
        copy
    }

    fn records(&self, item: usize) -> impl Iterator<Item = &RingRecord> {
        self.rings[self.items[item].rings.clone()].iter()
    }

    #[inline]
    fn view(&self, record: &RingRecord) -> Ring<'_> {
        Ring { points: &self.points[record.points.clone()], bounds: record.bounds, is_hole: record.role == Role::Hole }
    }

    /// How many rings and points the finished items have.
    fn finished(&self) -> (usize, usize) {
        let rings = self.items.last().map_or(0, |item| item.rings.end);
        (rings, self.rings[..rings].last().map_or(0, |ring| ring.points.end))
    }
}

/// Builds one item. If it is dropped before it is finished, nothing is added.
pub struct ItemBuilder<'a> {
    polygons: &'a mut Polygons,
}

impl ItemBuilder<'_> {
    /// Starts a new part with this outer ring.
    pub fn shell(&mut self, points: impl IntoIterator<Item: Into<Point>>) {
        self.ring(points, false);
    }

    /// Cuts a hole in the last part.
    pub fn hole(&mut self, points: impl IntoIterator<Item: Into<Point>>) {
        self.ring(points, true);
    }

    /// Adds a hole or a shell.
    pub fn ring(&mut self, points: impl IntoIterator<Item: Into<Point>>, is_hole: bool) {
        self.add(points, if is_hole { Role::Hole } else { Role::Shell });
    }

    /// Adds an open line through these points, or a single point.
    pub fn line(&mut self, points: impl IntoIterator<Item: Into<Point>>) {
        self.add(points, Role::Line);
    }

    fn add(&mut self, points: impl IntoIterator<Item: Into<Point>>, role: Role) {
        let Polygons { points: all, rings, .. } = &mut *self.polygons;
        let start = all.len();
        all.extend(points.into_iter().map(Into::into));
        let bounds = bounds_if_finite(&all[start..]).unwrap_or(NOT_FINITE);
        rings.push(RingRecord { points: start..all.len(), bounds, role });
    }

    /// Adds the item to the batch, unless a coordinate is not finite.
    pub fn finish(self) -> Result<(), PolygonError> {
        self.finish_as(Kind::Plain)
    }

    /// Adds the item to the batch. If a coordinate is not finite, as after a failed reprojection, it is left empty.
    pub fn finish_or_leave_empty(mut self) {
        if self.first_not_finite().is_none() {
            return self.commit(Kind::Plain);
        }
        self.discard();
        self.commit(Kind::NotFinite);
    }

    fn finish_as(self, kind: Kind) -> Result<(), PolygonError> {
        if let Some(Point { x, y }) = self.first_not_finite() {
            return Err(PolygonError::NotFinite { item: self.polygons.len(), x, y });
        }
        self.commit(kind);
        Ok(())
    }

    fn first_not_finite(&self) -> Option<Point> {
        let (first_ring, _) = self.polygons.finished();
        let ring = self.polygons.rings[first_ring..].iter().find(|ring| ring.bounds.x0.is_nan())?;
        self.polygons.points[ring.points.clone()].iter().copied().find(|point| !point.is_finite())
    }

    fn commit(self, kind: Kind) {
        let (first_ring, _) = self.polygons.finished();
        self.polygons.items.push(ItemRecord { rings: first_ring..self.polygons.rings.len(), kind });
    }

    fn discard(&mut self) {
        let (rings, points) = self.polygons.finished();
        self.polygons.rings.truncate(rings);
        self.polygons.points.truncate(points);
    }
}

impl Drop for ItemBuilder<'_> {
    fn drop(&mut self) {
        self.discard();
    }
}

/// The bounds of a ring that has a coordinate that is not finite, until its item is finished.
const NOT_FINITE: Rect = Rect::new(f64::NAN, f64::NAN, f64::NAN, f64::NAN);

/// The box round some points, if they are all finite. With no points, it is inside out.
fn bounds_if_finite(points: &[Point]) -> Option<Rect> {
    // Plain comparisons are one instruction each, where `f64::min` takes several to pass over NaN.
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    // Two points are taken at a time, so that each step need not wait for the last.
    let (mut least, mut most, mut zeros) = ([f64::INFINITY; 4], [f64::NEG_INFINITY; 4], [0.0; 4]);
    let (pairs, rest) = points.as_chunks();
    let mut include = |a: Point, b: Point| {
        for (lane, at) in [a.x, a.y, b.x, b.y].into_iter().enumerate() {
            least[lane] = lesser(least[lane], at);
            most[lane] = greater(most[lane], at);
            // Only a finite number times zero is zero.
            zeros[lane] += at * 0.0;
        }
    };
    pairs.iter().for_each(|&[a, b]| include(a, b));
    rest.iter().for_each(|&point| include(point, point));
    let [x0, y0] = [0, 1].map(|axis| lesser(least[axis], least[axis + 2]));
    let [x1, y1] = [0, 1].map(|axis| greater(most[axis], most[axis + 2]));
    (zeros == [0.0; 4]).then_some(Rect::new(x0, y0, x1, y1))
}
