//! The pixels whose centres lie in a shape, from where its edges cross the middle of each row.
//!
//! Each ring is filled alone, and rings are then combined as sets of pixels. So rings that cross or overlap need no
//! resolving, and cost no more than simple ones.

use super::rows::{RowLists, affordable_strips};
use super::spans::{self, Span};
use crate::MaskJob;
use crate::grid::{Frame, Window};
use crate::outline::rings::{greater, lesser};
use drypoint_scene::{FillRule, Ring};
use kurbo::Point;

#[derive(Default)]
pub struct CentreScanner {
    /// Twice the first column past each crossing, plus 1 if its edge runs downwards.
    crossings: RowLists<u32>,
    row: Vec<u32>,
    shell: Vec<Span>,
    holes: Vec<Span>,
}

impl CentreScanner {
    /// Adds the spans of each part of an item. Those of different parts may overlap.
    pub fn add_item(&mut self, job: &MaskJob, item: usize, frame: &Frame, window: Window, spans: &mut Vec<Span>) {
        let (mut shell, mut holes) = (std::mem::take(&mut self.shell), std::mem::take(&mut self.holes));
        let mut rings = job.polygons.rings(item).skip_while(|ring| ring.is_hole).peekable();
        while let Some(outer) = rings.next() {
            if rings.peek().is_none_or(|next| !next.is_hole) {
                self.add_ring(outer, frame, job, window, spans);
            } else {
                shell.clear();
                holes.clear();
                self.add_ring(outer, frame, job, window, &mut shell);
                while let Some(hole) = rings.next_if(|ring| ring.is_hole) {
                    self.add_ring(hole, frame, job, window, &mut holes);
                    spans::compact(&mut holes);
                }
                spans::unite(&mut holes);
                spans::subtract(&shell, &holes, spans);
            }
            spans::compact(spans);
        }
        (self.shell, self.holes) = (shell, holes);
    }

    fn add_ring(&mut self, ring: Ring, frame: &Frame, job: &MaskJob, window: Window, spans: &mut Vec<Span>) {
        let Some(&last) = ring.points.last() else { return };
        let Some(window) = window.meet(frame.apply_to_box(ring.bounds)) else { return };
        let offset = job.grid.sample_offset();
        let edges = || {
            let mut from = frame.apply(last) - offset;
            ring.points.iter().map(move |&point| {
                let to = frame.apply(point) - offset;
                (std::mem::replace(&mut from, to), to)
            })
        };
        self.add_edges(edges, job.fill_rule, window, spans);
    }

    /// Adds, in order, the spans whose centres closed chains of edges wind round. The edges have been moved back by the
    /// grid's sample offset, which settles ties.
    pub fn add_edges<I: Iterator<Item = (Point, Point)>>(
        &mut self,
        edges: impl Fn() -> I,
        rule: FillRule,
        window: Window,
        spans: &mut Vec<Span>,
    ) {
        /// With no more edges than this, crossings take little memory even if each edge spans every row.
        const FEW_EDGES: usize = 8192;

        let is_few = edges().size_hint().1.is_some_and(|count| count <= FEW_EDGES);
        let height = f64::from(window.height);
        let crossings = if is_few { 0.0 } else { edges().map(|(from, to)| (to.y - from.y).abs().min(height)).sum() };
        for strip in affordable_strips(window, crossings) {
            self.find_crossings(edges(), strip);
            self.pair_crossings(rule, strip, spans);
        }
    }

    fn find_crossings(&mut self, edges: impl Iterator<Item = (Point, Point)>, window: Window) {
        let area = window.rect();
        self.crossings.reset(window.height);
        for (from, to) in edges {
            let (from_row, to_row) = (first_centre(from.y, area.y0, area.y1), first_centre(to.y, area.y0, area.y1));
            if from_row == to_row {
                continue;
            }
            let is_downward = from_row < to_row;
            let (upper, lower) = if is_downward { (from, to) } else { (to, from) };
            // Measuring from the nearer end loses no accuracy to a distant one.
            let near = if upper.y.abs() <= lower.y.abs() { upper } else { lower };
            let slope = (lower.x - upper.x) / (lower.y - upper.y);
            let rows = from_row.min(to_row)..from_row.max(to_row);
            let mut rise = f64::from(rows.start) + 0.5 - near.y;
            self.crossings.push_to_each((rows.start - window.top) as usize..(rows.end - window.top) as usize, || {
                let column = first_centre(near.x + rise * slope, area.x0, area.x1);
                rise += 1.0;
                2 * column + u32::from(is_downward)
            });
        }
    }

    fn pair_crossings(&mut self, rule: FillRule, window: Window, spans: &mut Vec<Span>) {
        const FEW_CROSSINGS: usize = 16;

        let significant_bits = if rule == FillRule::EvenOdd { 1 } else { -1 };
        for row in window.top..window.bottom() {
            // Most rows have few crossings, for which sorting by insertion is fastest.
            self.row.clear();
            for crossing in self.crossings.row((row - window.top) as usize) {
                let mut place = self.row.len();
                self.row.push(crossing);
                while place > 0 && self.row.len() <= FEW_CROSSINGS && self.row[place - 1] > crossing {
                    self.row[place] = self.row[place - 1];
                    place -= 1;
                }
                self.row[place] = crossing;
            }
            if self.row.len() > FEW_CROSSINGS {
                self.row.sort_unstable();
            }
            let (mut winding, mut left) = (0_i32, 0);
            for &crossing in &self.row {
                let column = crossing / 2;
                if winding & significant_bits != 0 && left < column {
                    spans.push(Span::new(row, left, column));
                }
                winding += if crossing % 2 == 1 { 1 } else { -1 };
                left = column;
            }
        }
    }
}

/// The first pixel whose centre is at or past `at`, held between the whole numbers `least` and `most`.
#[inline(always)]
fn first_centre(at: f64, least: f64, most: f64) -> u32 {
    /// Adding this rounds to the nearest whole number, which then lies in the low bits. Unlike `ceil`, that is one
    /// instruction on every processor. The nearest whole number to `x` is `ceil(x - 0.5)`.
    const ROUNDER: f64 = (1_u64 << 52) as f64;

    (lesser(greater(at, least), most) + ROUNDER).to_bits() as u32
}
