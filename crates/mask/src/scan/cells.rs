//! The exact area that a tile's outline covers in each cell, in `f64`.
//!
//! Edges are cut at the borders of cells. A piece that falls by `height` covers that much of every cell to its right,
//! and of its own cell the trapezoid between itself and the cell's right side. Errors are relative to the pieces, so a
//! zone of a millionth of a cell is as accurate as a large one.

use super::rows::{RowLists, affordable_strips};
use super::run::Run;
use crate::grid::Window;
use crate::outline::rings::{greater, lesser};
use crate::outline::tiles::Tile;
use crate::precision::{SLIVER, TILE_SIDE};
use kurbo::Point;

/// The columns of a tile, and one more for edges that lie on its right side.
const COLUMNS: usize = TILE_SIDE as usize + 1;
const BITS: usize = u64::BITS as usize;

/// The part of an edge that lies in one cell.
#[derive(Clone, Copy)]
struct Piece {
    column: u32,
    share: Share,
}

/// What pieces cover, with the sign of their direction.
#[derive(Clone, Copy, Default)]
struct Share {
    own_cell: f64,
    each_cell_to_the_right: f64,
}

#[derive(Default)]
pub struct CellScanner {
    pieces: RowLists<Piece>,
    /// The sums of one row's pieces. All are zero between rows.
    sums: Vec<Share>,
    /// A bit for each of those that a piece has been added to.
    has_pieces: [u64; COLUMNS.div_ceil(BITS)],
}

impl CellScanner {
    /// Adds the runs of a tile, in order.
    pub fn scan(&mut self, tile: &Tile, runs: &mut Vec<Run>) {
        self.sums.resize(COLUMNS, Share::default());
        let edges = || tile.rings.list.iter().flat_map(|ring| tile.rings.edges(ring));
        let least = SLIVER * tile.whole_area.max(tile.rings.area()).min(1.0);
        let pieces = edges().map(|(from, to)| (to.x - from.x).abs() + (to.y - from.y).abs()).sum();
        for strip in affordable_strips(tile.window, pieces) {
            let corner = strip.rect().origin().to_vec2();
            self.pieces.reset(strip.height);
            edges().for_each(|(from, to)| self.add_edge(from - corner, to - corner, strip));
            (0..strip.height).for_each(|row| self.sweep(strip, row, least, runs));
        }
    }

    /// Coordinates are from the corner of `strip`.
    #[inline]
    fn add_edge(&mut self, from: Point, to: Point, strip: Window) {
        // A ring of positive area runs upwards on its left side.
        let (upper, lower, sign) = if from.y < to.y { (from, to, -1.0) } else { (to, from, 1.0) };
        let (mut y, bottom) = (greater(upper.y, 0.0), lesser(lower.y, strip.height.into()));
        if y >= bottom {
            return;
        }
        let along = lower - upper;
        // The bound keeps the slope finite for an edge that is all but level.
        let x_per_y = along.x / greater(along.y, 1e-300);
        let height_per_x = sign * along.y / along.x.abs();
        // Rounding must not take a point out of the tile.
        let x_at = |y: f64| lesser(greater(upper.x + (y - upper.y) * x_per_y, 0.0), strip.width.into());
        let (mut x, mut row) = (x_at(y), y as u32);
        while y < bottom {
            let next_y = lesser(f64::from(row + 1), bottom);
            let next_x = x_at(next_y);
            let (mut left, right) = (lesser(x, next_x), greater(x, next_x));
            let (mut column, mut height) = (left as u32, sign * (next_y - y));
            let mut side = f64::from(column + 1);
            while side < right {
                let part = (side - left) * height_per_x;
                self.add_piece(row, column, part, 0.5 * (side - left));
                (column, left, side, height) = (column + 1, side, side + 1.0, height - part);
            }
            self.add_piece(row, column, height, 0.5 * ((side - left) + (side - right)));
            (x, y, row) = (next_x, next_y, row + 1);
        }
    }

    /// `width` is the mean distance from the piece to its cell's right side.
    #[inline(always)]
    fn add_piece(&mut self, row: u32, column: u32, height: f64, width: f64) {
        let share = Share { own_cell: height * width, each_cell_to_the_right: height };
        self.pieces.push(row as usize, Piece { column, share });
    }

    /// Adds up a row's pieces from left to right. Coverage of `least` or less is dropped.
    fn sweep(&mut self, strip: Window, row: u32, least: f64, runs: &mut Vec<Run>) {
        for Piece { column, share } in self.pieces.row(row as usize) {
            let sum = &mut self.sums[column as usize];
            sum.own_cell += share.own_cell;
            sum.each_cell_to_the_right += share.each_cell_to_the_right;
            self.has_pieces[column as usize / BITS] |= 1 << (column as usize % BITS);
        }
        let mut push = |column: u32, end: u32, coverage: f64| {
            // Adding every run and taking back the empty ones needs no branch, which would be hard to predict.
            let kept = runs.len() + usize::from((coverage > least) & (column < end));
            let coverage = if coverage > 1.0 - SLIVER { 1.0 } else { coverage };
            runs.push(Run { row: strip.top + row, column: strip.left + column, length: end - column, coverage });
            runs.truncate(kept);
        };
        let (mut winding, mut done) = (0.0, 0);
        for (word, bits) in self.has_pieces[..=strip.width as usize / BITS].iter_mut().enumerate() {
            let mut bits = std::mem::take(bits);
            while bits != 0 {
                let column = (word * BITS) as u32 + bits.trailing_zeros();
                let sum = std::mem::take(&mut self.sums[column as usize]);
                push(done, column, winding);
                push(column, (column + 1).min(strip.width), winding + sum.own_cell);
                (winding, done) = (winding + sum.each_cell_to_the_right, column + 1);
                bits &= bits - 1;
            }
        }
    }
}
