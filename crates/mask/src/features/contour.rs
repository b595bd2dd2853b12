//! OpenCV's contours, whose points are the indices of pixels and not positions.

use crate::scan::Scanner;
use crate::{MaskJob, PixelGrid, Rule};
use drypoint_scene::Polygons;
use fearless_simd::Level;
use kurbo::{Point, Rect, Vec2};

/// The most rows that a contour's edges may cross in all. It bounds the memory that a few far points could ask for.
const MAX_ROWS: u64 = 1 << 24;

/// The pixels on the closed path through `pixels` and inside it, as rectangles that do not overlap.
pub fn rectangles(pixels: &[[i32; 2]]) -> Result<Vec<Rect>, String> {
    let closed = || pixels.iter().chain(pixels.first());
    if closed().zip(closed().skip(1)).map(|(from, to)| u64::from(from[1].abs_diff(to[1]))).sum::<u64>() > MAX_ROWS {
        return Err(format!("the contour's edges cross more than the limit of {MAX_ROWS} rows"));
    }
    let corners = || closed().map(|&[x, y]| Point::new(x.into(), y.into()));
    let Some(bounds) = corners().map(|it| Rect::from_points(it, it)).reduce(|a, b| a.union(b)) else {
        return Ok(Vec::new());
    };
    let origin = bounds.origin().to_vec2();
    let centres = || corners().map(|corner| corner - origin + Vec2::new(0.5, 0.5));
    let mut polygons = Polygons::new();
    let mut item = polygons.item();
    item.shell(centres());
    item.line(centres());
    item.finish_or_leave_empty();

    let grid =
        PixelGrid::new((bounds.width() + 1.0) as u32, (bounds.height() + 1.0) as u32).map_err(|it| it.to_string())?;
    let job = MaskJob::new(&polygons, &grid).with_rule(Rule::Centre);
    let mut rectangles: Vec<Rect> = Vec::new();
    let scanned = Scanner::new(Level::baseline()).scan(&job, 0, grid.window(), &mut |runs| {
        for run in runs {
            let corner = Point::new(run.column.into(), run.row.into()) + origin;
            let next = Rect::from_origin_size(corner, (run.length.into(), 1.0));
            match rectangles.last_mut() {
                Some(last) if (last.x0, last.x1, last.y1) == (next.x0, next.x1, next.y0) => last.y1 = next.y1,
                _ => rectangles.push(next),
            }
        }
        Ok(())
    });
    scanned.map(|()| rectangles).map_err(|error| error.to_string())
}
