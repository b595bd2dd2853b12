//! Where polygons fall on a grid of pixels.

use crate::Error;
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
}

#[derive(Clone, Debug, PartialEq)]
enum Frames {
    Shared(Frame),
    Each(Vec<Frame>),
}

/// The pixels of a mask, and the place of each item on them.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    window: Window,
    frames: Frames,
}

impl Grid {
    /// The longest side of a grid, in pixels.
    pub const MAX_SIDE: u32 = 1 << 30;

    /// A grid whose coordinates are pixels: pixel (x, y) is the square from (x, y) to (x + 1, y + 1).
    pub fn new(width: u32, height: u32) -> Result<Self, Error> {
        if ![width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Err(Error::Size { width, height });
        }
        Ok(Self { window: Window { left: 0, top: 0, width, height }, frames: Frames::Shared(Frame::PIXELS) })
    }

    /// Covers `bounds` with north up: row 0 is at `y1`.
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

    /// Stretches a box of its own over the grid for each item. Row 0 is at `y0` and column 0 at `x0`, so a box whose
    /// corners are swapped mirrors its item.
    pub fn with_boxes(self, boxes: impl IntoIterator<Item = Rect>) -> Result<Self, Error> {
        let frame = |(item, area)| Frame::from_box(area, self.width(), self.height()).ok_or(Error::Box { item, area });
        Ok(Self { frames: Frames::Each(boxes.into_iter().enumerate().map(frame).collect::<Result<_, _>>()?), ..self })
    }

    /// A part of this grid, whose first pixel is (`left`, `top`) of this one.
    pub fn part(&self, left: u32, top: u32, width: u32, height: u32) -> Result<Self, Error> {
        let fits = |start: u32, len: u32, side: u32| len > 0 && start < side && len <= side - start;
        if !fits(left, width, self.width()) || !fits(top, height, self.height()) {
            return Err(Error::Part);
        }
        let window = Window { left: self.window.left + left, top: self.window.top + top, width, height };
        Ok(Self { window, frames: self.frames.clone() })
    }

    /// The grid for the same [`select`](drypoint_scene::Polygons::select)ion of items. Panics if one has no box.
    pub fn select(&self, items: impl IntoIterator<Item = usize>) -> Self {
        let frames = match &self.frames {
            Frames::Shared(frame) => Frames::Shared(*frame),
            Frames::Each(frames) => Frames::Each(items.into_iter().map(|item| frames[item]).collect()),
        };
        Self { window: self.window, frames }
    }

    /// Pixels in a row.
    pub fn width(&self) -> u32 {
        self.window.width
    }

    /// Rows.
    pub fn height(&self) -> u32 {
        self.window.height
    }

    /// Pixels in one mask.
    pub fn pixel_count(&self) -> usize {
        self.width() as usize * self.height() as usize
    }

    pub(crate) fn window(&self) -> Window {
        self.window
    }

    pub(crate) fn frame(&self, item: usize) -> &Frame {
        match &self.frames {
            Frames::Shared(frame) => frame,
            Frames::Each(frames) => &frames[item],
        }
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
