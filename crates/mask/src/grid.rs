//! Where polygons fall on a grid of pixels.

use crate::Error;
use crate::precision::{FARTHEST, TIE};
use drypoint_scene::Polygons;
use kurbo::{Affine, Point, Rect, Vec2};

/// A map from the polygons' coordinates to pixels.
///
/// It subtracts its origin before it scales, so coordinates far from zero lose none of their digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    origin: Point,
    /// How far a unit step in x, and one in y, moves in pixels.
    axes: [Vec2; 2],
}

impl Frame {
    /// Coordinates are pixels.
    pub const PIXELS: Self = Self { origin: Point::ZERO, axes: [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)] };

    /// The frame whose pixel corner (column, row) lies at `transform * (column, row)`, as in a GeoTIFF.
    fn from_pixels(transform: Affine) -> Option<Self> {
        let [a, b, c, d, ..] = transform.inverse().as_coeffs();
        Self::new(transform.translation().to_point(), [Vec2::new(a, b), Vec2::new(c, d)])
    }

    /// The frame that stretches `area` over the grid, with (x0, y0) at the first corner of row 0.
    fn from_box(area: Rect, width: u32, height: u32) -> Option<Self> {
        let (x, y) = (f64::from(width) / area.width(), f64::from(height) / area.height());
        Self::new(area.origin(), [Vec2::new(x, 0.0), Vec2::new(0.0, y)]).filter(|_| area.is_finite())
    }

    fn new(origin: Point, axes: [Vec2; 2]) -> Option<Self> {
        (origin.is_finite() && axes.iter().all(|axis| axis.is_finite())).then_some(Self { origin, axes })
    }

    #[inline(always)]
    pub(crate) fn apply(&self, point: Point) -> Point {
        let from_origin = point - self.origin;
        (self.axes[0] * from_origin.x + self.axes[1] * from_origin.y).to_point()
    }

    /// Whether it neither rotates nor shears, but by quarter turns. The image of a ring's box is then its image's box.
    #[inline(always)]
    pub(crate) fn keeps_boxes(&self) -> bool {
        let [x, y] = self.axes;
        (x.y == 0.0 && y.x == 0.0) || (x.x == 0.0 && y.y == 0.0)
    }

    /// A box, in pixels, that holds all of `bounds`.
    #[inline]
    pub(crate) fn apply_to_box(&self, Rect { x0, y0, x1, y1 }: Rect) -> Rect {
        let diagonal = Rect::from_points(self.apply(Point::new(x0, y0)), self.apply(Point::new(x1, y1)));
        if self.keeps_boxes() {
            return diagonal;
        }
        diagonal.union_pt(self.apply(Point::new(x0, y1))).union_pt(self.apply(Point::new(x1, y0)))
    }
}

/// Whether a box in pixels is near enough to the grid to compute with.
#[inline]
pub(crate) fn is_near(bounds: Rect) -> bool {
    [bounds.x0, bounds.y0, bounds.x1, bounds.y1].iter().all(|at| at.abs() < FARTHEST)
}

#[derive(Clone, Debug, PartialEq)]
enum Frames {
    Shared(Frame),
    Each(Vec<Frame>),
}

/// The size of a mask, and the mapping from the polygons' coordinates to its pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct PixelGrid {
    window: Window,
    frames: Frames,
    /// Whether x is a longitude in degrees.
    is_geographic: bool,
    /// Whether its rows are the columns of the grid that was asked for.
    is_transposed: bool,
}

impl PixelGrid {
    /// The longest side of a grid, in pixels.
    pub const MAX_SIDE: u32 = crate::precision::MAX_SIDE;

    /// A grid whose coordinates are pixels: pixel (x, y) is the square from (x, y) to (x + 1, y + 1).
    pub fn new(width: u32, height: u32) -> Result<Self, Error> {
        if ![width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Err(Error::Size { width, height });
        }
        Ok(Self {
            window: Window { left: 0, top: 0, width, height },
            frames: Frames::Shared(Frame::PIXELS),
            is_geographic: false,
            is_transposed: false,
        })
    }

    /// Creates a north-up grid whose cells have the width and height `cell`, and returns it with the area that it
    /// covers. The grid starts at the north-west corner of `bounds`, and extends east and south to a whole number of
    /// cells.
    pub fn with_resolution(bounds: Rect, cell: Vec2) -> Result<(Self, Rect), Error> {
        /// An extent that passes a whole number of cells by less than this does so by rounding alone.
        const SLACK: f64 = 1e-6;

        if !(cell.is_finite() && cell.x > 0.0 && cell.y > 0.0) {
            return Err(Error::Resolution(cell));
        }
        let [width, height] =
            [bounds.width() / cell.x, bounds.height() / cell.y].map(|it| (it - SLACK).ceil().max(1.0));
        let covered = Rect::new(bounds.x0, bounds.y1 - height * cell.y, bounds.x0 + width * cell.x, bounds.y1);
        Ok((Self::new(width as u32, height as u32)?.with_bounds(covered)?, covered))
    }

    /// Like [`Self::with_resolution`], but makes the smallest grid that contains all of `polygons` and whose lines are
    /// at multiples of the cell size.
    pub fn around(polygons: &Polygons, cell: Vec2) -> Result<(Self, Rect), Error> {
        let reach = |item| {
            let bounds = polygons.bounds(item)?;
            // A point on the east or south side of a cell lies in the next one.
            let margin = if polygons.lines(item).next().is_some() { cell * 1e-3 } else { Vec2::ZERO };
            Some(Rect { x1: bounds.x1 + margin.x, y0: bounds.y0 - margin.y, ..bounds })
        };
        let bounds = (0..polygons.len()).filter_map(reach).reduce(|a, b| a.union(b)).ok_or(Error::NoExtent)?;
        let (x0, y1) = ((bounds.x0 / cell.x).floor() * cell.x, (bounds.y1 / cell.y).ceil() * cell.y);
        Self::with_resolution(Rect { x0, y1, ..bounds }, cell)
    }

    /// Treats x as a longitude in degrees, so that polygons also appear 360 degrees to the east and to the west.
    pub fn geographic(self) -> Self {
        Self { is_geographic: true, ..self }
    }

    /// Makes the grid cover `bounds` with north up, so that row 0 is at `y1`.
    pub fn with_bounds(self, bounds: Rect) -> Result<Self, Error> {
        let flipped = Rect::new(bounds.x0, bounds.y1, bounds.x1, bounds.y0);
        let frame = Frame::from_box(flipped, self.width(), self.height());
        let frame = frame.filter(|_| bounds.x0 < bounds.x1 && bounds.y0 < bounds.y1).ok_or(Error::Bounds(bounds))?;
        Ok(Self { frames: Frames::Shared(frame), ..self })
    }

    /// Puts the corner of pixel (column, row) at `transform * (column, row)`, as a GeoTIFF does.
    pub fn with_transform(self, transform: Affine) -> Result<Self, Error> {
        Ok(Self { frames: Frames::Shared(Frame::from_pixels(transform).ok_or(Error::Transform)?), ..self })
    }

    /// Like [`Self::with_transform`], from six bare numbers in rasterio's order: x = a column + b row + c, and
    /// y = d column + e row + f. Numbers that look like GDAL's order, (c, a, b, f, d, e), are refused. So are
    /// those that would make a valid matrix in SVG's order too, which those of a grid with north up never do.
    pub fn with_coefficients(self, [a, b, c, d, e, f]: [f64; 6]) -> Result<Self, Error> {
        if c == 0.0 && e == 0.0 && b > 0.0 && f != 0.0 {
            return Err(Error::GdalOrder([b, c, a, e, f, d]));
        }
        if a * d != b * c {
            return Err(Error::AmbiguousOrder);
        }
        self.with_transform(Affine::new([a, d, b, e, c, f]))
    }

    /// Gives each item its own box, which is stretched over the grid. Row 0 is at `y0` and column 0 is at `x0`, so a
    /// box whose corners are swapped mirrors its item.
    pub fn with_boxes(self, boxes: impl IntoIterator<Item = Rect>) -> Result<Self, Error> {
        let frame = |(item, area)| Frame::from_box(area, self.width(), self.height()).ok_or(Error::Box { item, area });
        Ok(Self { frames: Frames::Each(boxes.into_iter().enumerate().map(frame).collect::<Result<_, _>>()?), ..self })
    }

    /// Like [`Self::with_boxes`], but an item of `polygons` that covers nothing may have an invalid box. This lets a
    /// caller pass the items' own bounds as their boxes.
    pub fn with_boxes_for(self, polygons: &Polygons, boxes: impl IntoIterator<Item = Rect>) -> Result<Self, Error> {
        const ANY_BOX: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);
        let is_empty = |item| item < polygons.len() && polygons.bounds(item).is_none_or(|it| it.is_zero_area());
        let usable = |(item, area): (usize, Rect)| if area.area() > 0.0 || !is_empty(item) { area } else { ANY_BOX };
        self.with_boxes(boxes.into_iter().enumerate().map(usable))
    }

    /// Returns the window of this grid whose top left pixel is (`left`, `top`).
    pub fn part(&self, left: u32, top: u32, width: u32, height: u32) -> Result<Self, Error> {
        let fits = |start: u32, len: u32, side: u32| len > 0 && start < side && len <= side - start;
        if !fits(left, width, self.width()) || !fits(top, height, self.height()) {
            return Err(Error::Part);
        }
        let window = Window { left: self.window.left + left, top: self.window.top + top, width, height };
        Ok(Self { window, ..self.clone() })
    }

    /// Returns the grid for a [`select`](drypoint_scene::Polygons::select)ion of items. Panics if the grid has boxes
    /// and one of the items has none.
    pub fn select(&self, items: impl IntoIterator<Item = usize>) -> Self {
        let frames = match &self.frames {
            Frames::Shared(frame) => Frames::Shared(*frame),
            Frames::Each(frames) => Frames::Each(items.into_iter().map(|item| frames[item]).collect()),
        };
        Self { frames, ..*self }
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.window.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.window.height
    }

    /// The number of pixels in one mask.
    pub fn pixel_count(&self) -> usize {
        self.width() as usize * self.height() as usize
    }

    pub(crate) fn window(&self) -> Window {
        self.window
    }

    /// The same pixels, with rows for columns.
    pub(crate) fn transposed(&self) -> Self {
        let swap = |frame: &Frame| Frame { axes: frame.axes.map(|axis| Vec2::new(axis.y, axis.x)), ..*frame };
        let frames = match &self.frames {
            Frames::Shared(frame) => Frames::Shared(swap(frame)),
            Frames::Each(frames) => Frames::Each(frames.iter().map(swap).collect()),
        };
        let Window { left, top, width, height } = self.window;
        let window = Window { left: top, top: left, width: height, height: width };
        Self { window, frames, is_transposed: !self.is_transposed, ..*self }
    }

    /// How far from its centre a pixel is sampled: a little to the right, and far less downwards. So a centre that is
    /// on an edge but for rounding belongs to the shape on its right, or else below it, and shapes that abut share no
    /// pixel and leave none out. The ratio is irrational, so that no edge through the centre meets the sample too.
    pub(crate) fn sample_offset(&self) -> Vec2 {
        let (right, down) = (TIE, TIE / (64.0 * std::f64::consts::PI));
        if self.is_transposed { Vec2::new(down, right) } else { Vec2::new(right, down) }
    }

    /// Whether coordinates are pixels, because nothing has said otherwise.
    pub(crate) fn is_in_pixels(&self) -> bool {
        self.frames == Frames::Shared(Frame::PIXELS)
    }

    pub(crate) fn has_boxes(&self) -> bool {
        matches!(self.frames, Frames::Each(_))
    }

    pub(crate) fn is_geographic(&self) -> bool {
        self.is_geographic
    }

    /// Stretches the area from (0, 0) to `corner` over the grid.
    pub(crate) fn stretched(self, corner: Point) -> Result<Self, Error> {
        let area = Rect::from_points(Point::ZERO, corner);
        let frame = Frame::from_box(area, self.width(), self.height()).ok_or(Error::Bounds(area))?;
        Ok(Self { frames: Frames::Shared(frame), ..self })
    }

    /// The frame of each copy of an item: one, or three on a geographic grid.
    ///
    /// Longitudes run from -180 or from 0, so one turn each way is enough. More would fold metres onto the globe.
    #[inline]
    pub(crate) fn frames(&self, item: usize) -> impl Iterator<Item = Frame> {
        let frame = match &self.frames {
            Frames::Shared(frame) => *frame,
            Frames::Each(frames) => frames[item],
        };
        let turns: &[f64] = if self.is_geographic { &[0.0, 360.0, -360.0] } else { &[0.0] };
        turns.iter().map(move |&turn| Frame { origin: frame.origin + Vec2::new(turn, 0.0), ..frame })
    }

    pub(crate) fn check(&self, items: usize) -> Result<(), Error> {
        match &self.frames {
            Frames::Each(frames) if frames.len() != items => {
                Err(Error::Count { what: "boxes", found: frames.len(), items })
            }
            _ => Ok(()),
        }
    }
}

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
}

impl Window {
    #[inline(always)]
    pub fn rect(self) -> Rect {
        let (left, top) = (f64::from(self.left), f64::from(self.top));
        Rect::new(left, top, left + f64::from(self.width), top + f64::from(self.height))
    }

    /// The pixels of this window that `bounds` reaches into.
    #[inline(always)]
    pub fn meet(self, bounds: Rect) -> Option<Self> {
        let own = self.rect();
        let (x0, y0) = (bounds.x0.max(own.x0), bounds.y0.max(own.y0));
        let (x1, y1) = (bounds.x1.min(own.x1), bounds.y1.min(own.y1));
        (x0 < x1 && y0 < y1).then(|| {
            let (left, top) = (x0 as u32, y0 as u32);
            Self { left, top, width: x1.ceil() as u32 - left, height: y1.ceil() as u32 - top }
        })
    }

    /// Like [`Self::meet`], but `bounds` includes its border, so it may be a point.
    pub fn meet_closed(self, bounds: Rect) -> Option<Self> {
        self.meet(Rect { x1: bounds.x1.floor() + 1.0, y1: bounds.y1.floor() + 1.0, ..bounds })
    }

    /// The smallest window that holds both.
    pub fn union(self, other: Self) -> Self {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Self {
            left,
            top,
            width: self.right().max(other.right()) - left,
            height: self.bottom().max(other.bottom()) - top,
        }
    }

    /// The column after the last.
    pub fn right(self) -> u32 {
        self.left + self.width
    }

    /// The row after the last.
    pub fn bottom(self) -> u32 {
        self.top + self.height
    }

    pub fn pixel_count(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// The position of a pixel among this window's, row after row.
    #[inline(always)]
    pub fn index(self, row: u32, column: u32) -> usize {
        (row - self.top) as usize * self.width as usize + (column - self.left) as usize
    }

    /// Cuts the longer side in two.
    pub fn halves(self) -> [Self; 2] {
        if self.width > self.height {
            let width = self.width / 2;
            [Self { width, ..self }, Self { left: self.left + width, width: self.width - width, ..self }]
        } else {
            let height = self.height / 2;
            [Self { height, ..self }, Self { top: self.top + height, height: self.height - height, ..self }]
        }
    }

    /// Cuts it into strips of `rows` rows, of which the last may be shorter.
    pub fn strips(self, rows: u32) -> impl Iterator<Item = Self> + Clone + Send {
        let strip = move |row| Self { top: self.top + row, height: rows.min(self.height - row), ..self };
        (0..self.height).step_by(rows as usize).map(strip)
    }
}
