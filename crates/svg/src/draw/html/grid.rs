//! The rows and columns of a table, and the place of each cell in them.

use std::ops::Range;

use taffy::{NodeId, Size};

use super::pixels;
use crate::css::Style;
use crate::dom::Element;
use crate::values::BorderCollapse;

pub(super) struct Cell {
    pub node: NodeId,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

pub(super) struct Grid {
    pub cells: Vec<Cell>,
    /// The style of each row, unless it has no element.
    pub rows: Vec<Option<Style>>,
    /// For each column, the first row that no cell so far reaches down to.
    pub free_from: Vec<usize>,
    /// The next column of the last row.
    column: usize,
    /// The room between cells, across and down. Where borders collapse it is negative, so that they overlap.
    pub spacing: Size<f32>,
    pub collapses: bool,
}

impl Grid {
    pub fn new(table: &Style) -> Self {
        let collapses = table.text.border_collapse == BorderCollapse::Collapse;
        let spacing = table.text.border_spacing;
        let spacing = Size { width: spacing.0, height: spacing.1 }
            .map(|length| if collapses { 0.0 } else { pixels(length.pixels) });
        Self { cells: Vec::new(), rows: Vec::new(), free_from: Vec::new(), column: 0, spacing, collapses }
    }

    pub fn start_row(&mut self, style: Option<&Style>) {
        self.rows.push(style.cloned());
        self.column = 0;
    }

    /// Puts a cell in the first free column of the last row, and gives the number of columns that it had to look at.
    pub fn add_cell(&mut self, node: NodeId, element: Element, style: &Style) -> usize {
        /// HTML's own limit on `colspan`.
        const LONGEST_SPAN: usize = 1000;
        let span =
            |name| element.attribute(name).and_then(|span| span.parse().ok()).unwrap_or(1).clamp(1, LONGEST_SPAN);
        let row = self.rows.len() - 1;
        let first = self.column + self.free_from.iter().skip(self.column).take_while(|&&free| free > row).count();
        let cell = Cell { node, rows: row..row + span("rowspan"), columns: first..first + span("colspan") };
        self.free_from.resize(self.free_from.len().max(cell.columns.end), 0);
        self.free_from[cell.columns.clone()].fill(cell.rows.end);
        if self.collapses {
            let [top, _, _, left] = style.border_widths().map(pixels);
            self.spacing = Size { width: self.spacing.width.min(-left), height: self.spacing.height.min(-top) };
        }
        let looked_at = cell.columns.end - std::mem::replace(&mut self.column, cell.columns.end);
        self.cells.push(cell);
        looked_at
    }

    /// Where each of some rows or columns starts, and then where a next one would.
    pub fn starts(&self, sizes: &[f32], spacing: f32) -> Vec<f32> {
        let ends = sizes.iter().scan(spacing.max(0.0), |position, size| {
            *position += size + spacing;
            Some(*position)
        });
        std::iter::once(spacing.max(0.0)).chain(ends).collect()
    }

    /// The room that the spacing of this many rows or columns takes.
    pub fn gaps(count: usize, spacing: f32) -> f32 {
        count.saturating_sub(1) as f32 * spacing + 2.0 * spacing.max(0.0)
    }
}
