//! The automatic layout of tables, after CSS Tables 3.

use taffy::{AvailableSpace, LayoutInput, LayoutOutput, LayoutPartialTree, RequestedAxis, RunMode, Size};

use super::grid::{Cell, Grid};
use super::pixels;
use super::tree::{Tree, fit_content, request};
use crate::css::Style;
use crate::limits::cost;
use crate::values::{Length, VerticalAlign};

/// Grows `sizes` until they make up `total`, each by its share of `weights`, or equally if those are all zero.
fn distribute(sizes: &mut [f32], weights: &[f32], total: f32) {
    let missing = (total - sizes.iter().sum::<f32>()).max(0.0);
    let all: f32 = weights.iter().sum();
    let count = sizes.len() as f32;
    sizes
        .iter_mut()
        .zip(weights)
        .for_each(|(size, weight)| *size += missing * if all > 0.0 { weight / all } else { 1.0 / count });
}

/// What the cells ask of the widths of the columns.
struct Columns {
    narrowest: Vec<f32>,
    widest: Vec<f32>,
    /// The width that a cell gives each, in pixels or as a percentage of the table's.
    given: Vec<Option<Length>>,
}

impl Columns {
    fn widths(&self, total: f32) -> Vec<f32> {
        let mut widths = self.narrowest.clone();
        let wanted =
            |index: usize| self.given[index].map_or(self.widest[index], |given| pixels(given.of(total.into())));
        // Columns with a given width get it first, then the others get what their content wants, and then they share the rest.
        for is_given in [true, false] {
            let wish = |index: usize| {
                if self.given[index].is_some() == is_given { (wanted(index) - widths[index]).max(0.0) } else { 0.0 }
            };
            let wishes: Vec<f32> = (0..widths.len()).map(wish).collect();
            let all_wishes = widths.iter().chain(&wishes).sum::<f32>();
            distribute(&mut widths, &wishes, total.min(all_wishes));
        }
        let is_any_free = self.given.contains(&None);
        let weight = |index: usize| if self.given[index].is_some() && is_any_free { 0.0 } else { widths[index] };
        let weights: Vec<f32> = (0..widths.len()).map(weight).collect();
        distribute(&mut widths, &weights, total);
        widths
    }
}

impl Tree<'_> {
    fn columns(&mut self, grid: &Grid) -> Columns {
        let count = grid.free_from.len();
        let mut columns = Columns { narrowest: vec![0.0; count], widest: vec![0.0; count], given: vec![None; count] };
        let mut cells: Vec<&Cell> = grid.cells.iter().collect();
        cells.sort_by_key(|cell| cell.columns.len());
        for Cell { node, columns: span, .. } in cells {
            let [narrowest, mut widest] = self.intrinsic_widths(*node);
            let style = &self[*node].style;
            if let Some(mut given) = style.geometry.width.length().filter(|_| span.len() == 1) {
                if given.fraction == 0.0 {
                    given.pixels += style.inline_edges().iter().sum::<f64>();
                    widest = pixels(given.pixels).max(narrowest);
                }
                columns.given[span.start] = Some(given);
            }
            let between = (span.len() - 1) as f32 * grid.spacing.width;
            let weights = columns.widest[span.clone()].to_vec();
            distribute(&mut columns.narrowest[span.clone()], &weights, narrowest - between);
            distribute(&mut columns.widest[span.clone()], &weights, widest - between);
        }
        columns
    }

    pub(super) fn compute_cells(&mut self, grid: &Grid, inputs: &LayoutInput) -> LayoutOutput {
        if !self.charge(
            cost::STEP * grid.cells.iter().map(|cell| cell.columns.len() + cell.rows.len()).sum::<usize>() as u64,
        ) {
            return LayoutOutput::HIDDEN;
        }
        let columns = self.columns(grid);
        let gaps = Grid::gaps(columns.given.len(), grid.spacing.width);
        let width =
            fit_content([&columns.narrowest, &columns.widest].map(|widths| gaps + widths.iter().sum::<f32>()), inputs);
        if inputs.run_mode == RunMode::ComputeSize && inputs.axis == RequestedAxis::Horizontal {
            return LayoutOutput::from_outer_size(Size { width, height: 0.0 });
        }
        let lefts = grid.starts(&columns.widths(width - gaps), grid.spacing.width);

        let given_height = |style: &Style| style.geometry.height.length().map_or(0.0, |height| pixels(height.pixels));
        let mut heights: Vec<f32> = grid.rows.iter().map(|row| row.as_ref().map_or(0.0, given_height)).collect();
        let rows_of = |cell: &Cell| cell.rows.start..cell.rows.end.min(grid.rows.len());
        let mut cells: Vec<&Cell> = grid.cells.iter().collect();
        cells.sort_by_key(|cell| cell.rows.len());
        for cell in &cells {
            let width = lefts[cell.columns.end] - lefts[cell.columns.start] - grid.spacing.width;
            let known = Size { width: Some(width), height: None };
            let size = self
                .compute_child_layout(
                    cell.node,
                    request(RunMode::PerformLayout, known, AvailableSpace::Definite(width)),
                )
                .size;
            self[cell.node].layout.size = size;
            let rows = rows_of(cell);
            let between = (rows.len() - 1) as f32 * grid.spacing.height;
            let weights = heights[rows.clone()].to_vec();
            distribute(&mut heights[rows], &weights, size.height.max(given_height(&self[cell.node].style)) - between);
        }
        let gaps = Grid::gaps(heights.len(), grid.spacing.height);
        let weights = heights.clone();
        distribute(&mut heights, &weights, inputs.known_dimensions.height.unwrap_or(0.0) - gaps);
        let tops = grid.starts(&heights, grid.spacing.height);

        for cell in cells {
            let height = tops[rows_of(cell).end] - tops[cell.rows.start] - grid.spacing.height;
            let node = &mut self[cell.node];
            // A row that is straight in its table has nothing to inherit `middle` from, and browsers centre it all the same.
            let share_above = match node.style.details.vertical_align {
                VerticalAlign::Middle => 0.5,
                VerticalAlign::Bottom => 1.0,
                VerticalAlign::BASELINE if matches!(node.element.name(), "td" | "th") => 0.5,
                _ => 0.0,
            };
            node.content_shift = share_above * (height - node.layout.size.height);
            node.layout.size.height = height;
            node.layout.location = taffy::Point { x: lefts[cell.columns.start], y: tops[cell.rows.start] };
        }
        LayoutOutput::from_outer_size(Size { width, height: gaps + heights.iter().sum::<f32>() })
    }
}
