//! The general way to resolve rings: cut them where they meet, and keep the boundary of what they cover.
//!
//! `i_overlay` does that in integers. The rings lie within one tile, so 64 bits place a point about as finely as
//! `f64` does, and a zone far smaller than a pixel keeps its area.

use super::rings::Rings;
use super::simple::Prover;
use crate::precision::{MAX_CROSSINGS, TILE_SIDE};
use drypoint_scene::FillRule;
use fearless_simd::Level;
use i_overlay::core::fill_rule::FillRule as Winding;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;
use kurbo::{Point, Vec2};

/// Integer steps in a pixel. Coordinates stay below 2⁵², so they convert to `f64` exactly.
const STEPS: f64 = (1_u64 << 52) as f64 / TILE_SIDE as f64;
/// How many shapes are united at once. Uniting in rounds drops hidden edges before they can all cross each other.
const GROUP: usize = 12;

/// The edges cross each other more than [`MAX_CROSSINGS`] times.
pub struct Tangled;

type Contour = Vec<IntPoint<i64>>;
/// Contours that wind once round what they cover.
type Shape = Vec<Contour>;

pub struct Resolver {
    overlay: Overlay<i64>,
}

impl Default for Resolver {
    fn default() -> Self {
        Self { overlay: Overlay::new(0) }
    }
}

impl Resolver {
    /// Replaces rings that lie in the tile at `origin` by the boundary of their union.
    pub fn resolve(
        &mut self,
        level: Level,
        prover: &mut Prover,
        rings: &mut Rings,
        origin: Point,
        rule: FillRule,
    ) -> Result<(), Tangled> {
        let mut shapes: Vec<Shape> = Vec::new();
        let mut holes = Shape::new();
        for index in 0..rings.list.len() {
            let is_simple = prover.are_apart(level, rings, index..index + 1);
            if is_simple {
                rings.orient(index, true);
            }
            let to_steps = |point: Point| {
                let Vec2 { x, y } = ((point - origin) * STEPS).round();
                IntPoint::new(x as i64, y as i64)
            };
            let ring = &rings.list[index];
            let mut shape = vec![rings.points(ring.edges()).map(to_steps).collect()];
            if !is_simple {
                let winding = if rule == FillRule::EvenOdd { Winding::EvenOdd } else { Winding::NonZero };
                shape = self.subtract(&shape, &[], winding)?;
            }
            if ring.is_hole {
                holes.extend(shape)
            } else {
                shapes.push(shape)
            }
            let ends_part = rings.list.get(index + 1).is_none_or(|next| !next.is_hole);
            if let Some(shell) = shapes.last_mut().filter(|_| ends_part && !holes.is_empty()) {
                *shell = self.subtract(shell, &std::mem::take(&mut holes), Winding::NonZero)?;
            }
        }
        while shapes.len() > 1 {
            let unite = |group: &[Shape]| self.subtract(&group.concat(), &[], Winding::NonZero);
            shapes = shapes.chunks(GROUP).map(unite).collect::<Result<_, _>>()?;
        }
        rings.clear();
        for contour in shapes.iter().flatten() {
            let points = contour.iter().map(|point| origin + Vec2::new(point.x as f64, point.y as f64) / STEPS);
            rings.push(points, 0, false);
        }
        Ok(())
    }

    /// What `subject` covers and `holes` do not.
    fn subtract(&mut self, subject: &[Contour], holes: &[Contour], winding: Winding) -> Result<Shape, Tangled> {
        if estimate_crossings(subject.iter().chain(holes)) > MAX_CROSSINGS {
            return Err(Tangled);
        }
        self.overlay.clear();
        subject.iter().for_each(|contour| self.overlay.add_contour(contour, ShapeType::Subject));
        holes.iter().for_each(|contour| self.overlay.add_contour(contour, ShapeType::Clip));
        Ok(self.overlay.overlay(OverlayRule::Difference, winding).into_iter().flatten().collect())
    }
}

/// Counts crossings in a sample of the pairs of edges. Returns 0 if there are too few edges to pass the limit.
fn estimate_crossings<'a>(contours: impl Iterator<Item = &'a Contour> + Clone) -> u64 {
    const PARTNERS: u64 = 4;
    /// 2⁶⁴ over the golden ratio: its multiples spread evenly.
    const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

    let count = contours.clone().map(Vec::len).sum::<usize>() as u64;
    if count * count / 2 <= MAX_CROSSINGS {
        return 0;
    }
    let to_point = |point: &IntPoint<i64>| Point::new(point.x as f64, point.y as f64);
    let edges = contours.flat_map(|contour| contour.iter().zip(contour.iter().cycle().skip(1)));
    let edges: Vec<[Point; 2]> = edges.map(|(from, to)| [to_point(from), to_point(to)]).collect();
    let straddles =
        |[from, to]: [Point; 2], [a, b]: [Point; 2]| (to - from).cross(a - from) * (to - from).cross(b - from) < 0.0;
    let hits = (0..PARTNERS * count).filter(|&sample| {
        let partner = (u128::from(sample.wrapping_mul(STRIDE)) * u128::from(count)) >> 64;
        let (a, b) = (edges[(sample / PARTNERS) as usize], edges[partner as usize]);
        straddles(a, b) && straddles(b, a)
    });
    hits.count() as u64 * count / (2 * PARTNERS)
}
