//! Gradients as the kernels read them: the geometry, and every stop, so that no table limits their sharpness.

use super::layout::{CONE, CONIC, GradientHeader, GradientStop, RADIAL, REFLECT, REPEAT, Word, pack_color};
use crate::plan::ramp::{Circles, Ramp, RampKind};
use drypoint_scene::{Gradient, Spread};
use kurbo::Point;

/// A gradient that has been written.
#[derive(Clone, Copy)]
pub struct WrittenGradient {
    /// The index of its first word.
    pub place: u32,
    pub is_opaque: bool,
}

/// Appends `gradient`, whose geometry is `ramp`, to `words`.
pub fn write(gradient: &Gradient, ramp: &Ramp, words: &mut Vec<Word>) -> WrittenGradient {
    let numbers = |Circles { d, r, dr, a }| [d, r, dr, a];
    let (shape, circles) = match ramp.kind {
        RampKind::Linear => (0, [0.0; 4]),
        RampKind::Nested(circles) => (RADIAL, numbers(circles)),
        RampKind::Cone(circles) => (RADIAL | CONE, numbers(circles)),
        RampKind::Conic => (CONIC, [0.0; 4]),
    };
    let spread = match gradient.spread {
        Spread::Pad => 0,
        Spread::Repeat => REPEAT,
        Spread::Reflect => REFLECT,
    };
    let (stops, place) = (&gradient.stops, words.len() as u32);
    let header = GradientHeader {
        from_encoded: ramp.coefficients(Point::ORIGIN),
        flags: shape | spread,
        stop_count: stops.len() as u32,
        circles,
    };
    words.extend_from_slice(bytemuck::cast_slice(&[header]));
    words.extend(stops.iter().enumerate().map(|(index, stop)| {
        let distance = stops.get(index + 1).map_or(0.0, |next| next.offset - stop.offset);
        let steepness = if distance.is_normal() { distance.recip() } else { 0.0 };
        bytemuck::cast::<_, Word>(GradientStop {
            color: pack_color(stop.color.to_array()),
            offset: stop.offset,
            steepness,
        })
    }));
    WrittenGradient { place, is_opaque: shape & CONE == 0 && stops.iter().all(|stop| stop.color.a == 1.0) }
}
