//! Rectangles of whole pixels that start at the corner of a tile.

use super::layout::TILE;
use kurbo::Rect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Area {
    pub fn from_size(width: u32, height: u32) -> Self {
        Self { x: 0, y: 0, width, height }
    }

    /// An area of the same size at the origin.
    pub fn at_origin(self) -> Self {
        Self::from_size(self.width, self.height)
    }

    pub fn to_rect(self) -> Rect {
        Rect::new(self.x.into(), self.y.into(), (self.x + self.width).into(), (self.y + self.height).into())
    }

    pub fn tiles(self) -> u32 {
        self.width.div_ceil(TILE) * self.height.div_ceil(TILE)
    }

    /// Splits the area into parts of at most this size, row by row. Each side given must be a multiple of the tile
    /// size, or at least the area's own.
    pub fn grid(self, width: u32, height: u32) -> impl Iterator<Item = Self> {
        (0..self.height).step_by(height as usize).flat_map(move |top| {
            (0..self.width).step_by(width as usize).map(move |left| Self {
                x: self.x + left,
                y: self.y + top,
                width: width.min(self.width - left),
                height: height.min(self.height - top),
            })
        })
    }

    /// Splits the area into up to `count` horizontal bands, or into columns if it is one tile high. A single tile is
    /// not split.
    pub fn cut(self, count: u32) -> impl Iterator<Item = Self> {
        let share = |length: u32| length.div_ceil(count).next_multiple_of(TILE);
        self.grid(if self.height > TILE { self.width } else { share(self.width) }, share(self.height))
    }
}
