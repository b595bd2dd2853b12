//! The pixels of lines and points, and those that the boundary of a shape passes through.

use super::spans::{self, Span};
use crate::Rule;
use crate::grid::Window;
use crate::precision::TIE;
use kurbo::Point;

/// Adds the pixels of an open line, or of a single point, as GDAL picks them.
pub fn add_line(mut points: impl Iterator<Item = Point>, rule: Rule, window: Window, spans: &mut Vec<Span>) {
    let Some(mut from) = points.next() else { return };
    add_span(from.y.floor(), from.x.floor(), from.x.floor() + 1.0, window, spans);
    for to in points {
        if rule == Rule::Touch {
            add_touched(from, to, window, spans);
        } else {
            // GDAL walks each line from its end, which settles ties.
            add_bresenham(to.floor(), from.floor(), window, spans);
        }
        spans::compact(spans);
        from = to;
    }
}

/// Bresenham's line between two pixels, a row at a time, so that its cost follows the window and not its length.
///
/// Each step along the longer axis takes the nearest pixel on the shorter, and a tie goes to the side of the start.
fn add_bresenham(from: Point, to: Point, window: Window, spans: &mut Vec<Span>) {
    let (width, height) = ((to.x - from.x).abs(), (to.y - from.y).abs());
    for row in rows(from.y.min(to.y), from.y.max(to.y) + 1.0, window) {
        let rise = (row - from.y).abs();
        // The steps from the first column that lie in this row.
        let (first, last) = if height == 0.0 {
            (0.0, width)
        } else if width >= height {
            let last_before = |rise: f64| ((rise - 0.5) * width / height).floor();
            ((last_before(rise) + 1.0).max(0.0), last_before(rise + 1.0).min(width))
        } else {
            let step = (rise * width / height - 0.5).ceil();
            (step, step)
        };
        let (left, right) =
            if to.x >= from.x { (from.x + first, from.x + last) } else { (from.x - last, from.x - first) };
        add_span(row, left, right + 1.0, window, spans);
    }
}

/// Every pixel that a line passes through. One that follows a border has the pixels to its right, or below it.
fn add_touched(from: Point, to: Point, window: Window, spans: &mut Vec<Span>) {
    let off_border = |a: f64, b: f64| {
        let is_on_border = (a - a.round()).abs() <= TIE && (b - a.round()).abs() <= TIE;
        if is_on_border { (a.round() + 0.5, a.round() + 0.5) } else { (a, b) }
    };
    let (x, y) = (off_border(from.x, to.x), off_border(from.y, to.y));
    add_crossed(Point::new(x.0, y.0), Point::new(x.1, y.1), window, spans);
    add_span(to.y.floor(), to.x.floor(), to.x.floor() + 1.0, window, spans);
}

/// The pixels whose insides an edge passes through.
pub fn add_crossed(from: Point, to: Point, window: Window, spans: &mut Vec<Span>) {
    let (upper, lower) = if from.y < to.y { (from, to) } else { (to, from) };
    // Dividing last keeps the result exact for whole and half coordinates.
    let x_at = |y: f64| upper.x + (y - upper.y) * (lower.x - upper.x) / (lower.y - upper.y);
    for row in rows((upper.y + TIE).floor(), (lower.y - TIE).ceil(), window) {
        let (top, bottom) = (row + TIE, row + 1.0 - TIE);
        let entry = if upper.y < top { x_at(top) } else { upper.x };
        let exit = if lower.y > bottom { x_at(bottom) } else { lower.x };
        add_span(row, (entry.min(exit) + TIE).floor(), (entry.max(exit) - TIE).ceil(), window, spans);
    }
}

/// The rows of the window from `first` up to, but without, `end`.
fn rows(first: f64, end: f64, window: Window) -> impl Iterator<Item = f64> {
    ((first as u32).max(window.top)..(end as u32).min(window.bottom())).map(f64::from)
}

/// Adds what lies in the window of a span with whole coordinates.
fn add_span(row: f64, left: f64, right: f64, window: Window, spans: &mut Vec<Span>) {
    let area = window.rect();
    let (left, right) = (left.max(area.x0), right.min(area.x1));
    if left < right && (area.y0..area.y1).contains(&row) {
        spans.push(Span::new(row as u32, left as u32, right as u32));
    }
}
