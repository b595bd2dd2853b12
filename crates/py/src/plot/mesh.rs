//! Quad meshes and Gouraud triangles.
//!
//! Their cells are often smaller than a pixel, and a scene has no paint that varies between three corners. So they are
//! sampled at the centres of pixels into one image, in which each pixel belongs to exactly one cell and no seam shows.

use super::arguments::{State, color};
use super::canvas::Canvas;
use super::collection::{Collection, ItemPath, cycled};
use crate::coded_path::is_usable;
use crate::error::Result;
use drypoint::kurbo::{Affine, Point};
use drypoint::scene::Pixel;
use drypoint::{Antialias, Color, Rgba8, Surface};

impl Canvas {
    /// `corners` is a grid with `row_length` points in a row.
    pub fn draw_quad_mesh(
        &mut self,
        state: &State<'_>,
        cells: &Collection<'_>,
        corners: &[[f64; 2]],
        row_length: usize,
    ) -> Result<()> {
        if row_length < 2 || corners.len() < 2 * row_length {
            return Ok(());
        }
        let (columns, rows) = (row_length - 1, corners.len() / row_length - 1);
        if cells.has_edges() || cells.is_antialiased() || cells.offsets.len() > 1 || state.hatch.is_some() {
            return self.draw_collection(state, cells, rows * columns, |cell| {
                let first = cell / columns * row_length + cell % columns;
                ItemPath::Cell([0, row_length, row_length + 1, 1, 0].map(|step| corners[first + step]))
            });
        }
        self.sample(state, cells.master, |canvas, image, transform| {
            let transform = transform.then_translate(cells.offset(0));
            let place = |row: usize, points: &mut Vec<Corner>| {
                points.clear();
                let row = &corners[row * row_length..][..row_length];
                points.extend(row.iter().map(|&[x, y]| Corner::new(transform * Point::new(x, y))));
            };
            let (mut upper, mut lower) = (Vec::new(), Vec::new());
            place(0, &mut lower);
            for row in 0..rows {
                canvas.cancel.check()?;
                std::mem::swap(&mut upper, &mut lower);
                place(row + 1, &mut lower);
                for (column, (upper, lower)) in upper.windows(2).zip(lower.windows(2)).enumerate() {
                    for_each_span(image, [upper[0], upper[1], lower[1], lower[0]], |_, span| {
                        let face =
                            cycled(cells.faces, row * columns + column).copied().map_or(Color::TRANSPARENT, color);
                        let source = Rgba8::from_channels(face.premultiplied());
                        span.iter_mut().for_each(|pixel| blend(pixel, source));
                    });
                }
            }
            Ok(())
        })
    }

    /// Draws triangles whose colours vary linearly between their corners.
    pub fn draw_gouraud(
        &mut self,
        state: &State<'_>,
        triangles: &[[[f64; 2]; 3]],
        colors: &[[[f64; 4]; 3]],
        transform: Affine,
    ) -> Result<()> {
        self.sample(state, transform, |canvas, image, transform| {
            for (triangle, colors) in triangles.iter().zip(colors) {
                canvas.cancel.check()?;
                let [a, b, c] = triangle.map(|[x, y]| transform * Point::new(x, y));
                for_each_span(image, [a, b, c].map(Corner::new), |first_centre, span| {
                    let (to_b, to_c, offset) = (b - a, c - a, first_centre - a);
                    let scale = to_b.cross(to_c).recip();
                    // The shares of the second and third corners, and how they grow from one pixel to the next.
                    let shares = [offset.cross(to_c) * scale, to_b.cross(offset) * scale];
                    let steps = [to_c.y * scale, -to_b.y * scale];
                    for (x, pixel) in span.iter_mut().enumerate() {
                        let [of_b, of_c] = [0, 1].map(|corner| shares[corner] + steps[corner] * x as f64);
                        let mixed =
                            |i: usize| colors[0][i] * (1.0 - of_b - of_c) + colors[1][i] * of_b + colors[2][i] * of_c;
                        blend(pixel, Rgba8::from_channels(color(std::array::from_fn(mixed)).premultiplied()));
                    }
                });
            }
            Ok(())
        })
    }

    /// Lets `paint` fill an image of the clip's area, and draws that. It is given `transform`, followed by the way to
    /// the image's pixels.
    fn sample(
        &mut self,
        state: &State<'_>,
        transform: Affine,
        paint: impl FnOnce(&Self, &mut Surface, Affine) -> Result<()>,
    ) -> Result<()> {
        self.begin(state, Antialias::Area)?;
        let area = self.clip_area();
        let mut image = Surface::new(area.width() as u32, area.height() as u32)?;
        paint(self, &mut image, (self.flip() * transform).then_translate(-area.origin().to_vec2()))?;
        self.paste(image, [area.x0, area.y0], 1.0)
    }
}

/// A corner of a cell.
#[derive(Clone, Copy)]
struct Corner {
    point: Point,
    /// The first row whose centres lie below it; `None` if it is not finite.
    row: Option<u32>,
}

impl Corner {
    #[inline]
    fn new(point: Point) -> Self {
        Self { point, row: is_usable(point).then_some(first_centre_after(point.y)) }
    }
}

/// The first pixel, from 0, whose centre lies beyond `coordinate`.
#[inline]
fn first_centre_after(coordinate: f64) -> u32 {
    (coordinate + 0.5) as u32
}

/// Calls `paint` with each run of pixels whose centres lie in a triangle or a quadrilateral, and the first centre.
#[inline]
fn for_each_span<const N: usize>(
    image: &mut Surface,
    corners: [Corner; N],
    mut paint: impl FnMut(Point, &mut [Rgba8]),
) {
    if corners.iter().any(|corner| corner.row.is_none()) {
        return;
    }
    let (width, rows) = (image.width(), corners.map(|corner| corner.row.unwrap_or(0)));
    let (top, bottom) = rows.iter().fold((u32::MAX, 0), |(top, bottom), &row| (top.min(row), bottom.max(row)));
    for row in top..bottom.min(image.height()) {
        let y = f64::from(row) + 0.5;
        let (mut crossings, mut count) = ([0; N], 0);
        for (from, to) in
            (0..N).map(|from| (from, (from + 1) % N)).filter(|&(from, to)| (rows[from] <= row) != (rows[to] <= row))
        {
            // An edge is always followed downwards, so the two cells that share it agree on where it is.
            let [upper, lower] = if rows[from] <= row { [from, to] } else { [to, from] }.map(|at| corners[at].point);
            crossings[count] =
                first_centre_after(upper.x + (lower.x - upper.x) * (y - upper.y) / (lower.y - upper.y)).min(width);
            count += 1;
        }
        if count > 2 {
            crossings[..count].sort_unstable();
        }
        for &[one, other] in crossings[..count].as_chunks().0.iter().filter(|[one, other]| one != other) {
            let (left, start) = (one.min(other), row as usize * width as usize);
            let span = &mut image.pixels_mut()[start + left as usize..start + one.max(other) as usize];
            paint(Point::new(f64::from(left) + 0.5, y), span);
        }
    }
}

/// Paints a premultiplied colour over a pixel.
#[inline]
fn blend(pixel: &mut Rgba8, source: Rgba8) {
    if source[3] == u8::MAX || pixel[3] == 0 {
        *pixel = source;
    } else {
        let kept = u32::from(u8::MAX - source[3]);
        *pixel =
            std::array::from_fn(|channel| source[channel] + ((u32::from(pixel[channel]) * kept + 127) / 255) as u8);
    }
}
