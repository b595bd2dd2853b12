//! Choosing the face of a family that is nearest to what text asks for, as CSS Fonts 4 defines it (section 5.2).

use serde::{Deserialize, Serialize};

use crate::{FontSpec, FontStyle};

/// What a face offers. A variable font offers ranges, whose ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attributes {
    pub weight: [f32; 2],
    pub stretch: [f32; 2],
    pub style: FontStyle,
}

impl Attributes {
    /// Orders faces from the best match to the worst: by width first, then by style, then by weight.
    pub fn distance(&self, spec: &FontSpec) -> [u32; 3] {
        [self.stretch_distance(spec.stretch), self.style_distance(spec.style), self.weight_distance(spec.weight)]
    }

    fn stretch_distance(&self, wanted: f32) -> u32 {
        let offered = nearest(self.stretch, wanted);
        let is_preferred_side = if wanted <= 100.0 { offered <= wanted } else { offered >= wanted };
        ranked(u32::from(!is_preferred_side), offered - wanted)
    }

    fn style_distance(&self, wanted: FontStyle) -> u32 {
        match (wanted, self.style) {
            _ if wanted == self.style => 0,
            (_, FontStyle::Oblique) | (FontStyle::Oblique, FontStyle::Italic) => 1,
            _ => 2,
        }
    }

    fn weight_distance(&self, wanted: f32) -> u32 {
        let offered = nearest(self.weight, wanted);
        let rank = if (400.0..=500.0).contains(&wanted) {
            // Heavier faces up to 500 come first, then lighter ones, then the rest.
            if offered < wanted { 1 } else { 2 * u32::from(offered > 500.0) }
        } else if wanted < 400.0 {
            u32::from(offered > wanted)
        } else {
            u32::from(offered < wanted)
        };
        ranked(rank, offered - wanted)
    }
}

/// The value in `range` that is nearest to `wanted`.
pub(crate) fn nearest([low, high]: [f32; 2], wanted: f32) -> f32 {
    wanted.max(low.min(high)).min(high.max(low))
}

/// A number that orders by `rank`, and within a rank by the size of `difference`.
fn ranked(rank: u32, difference: f32) -> u32 {
    const RANK_STEP: u32 = 1 << 20;
    rank * RANK_STEP + ((difference.abs() * 16.0) as u32).min(RANK_STEP - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_tried_in_the_order_of_the_specification() {
        let order = |weight| {
            let spec = FontSpec { weight, ..FontSpec::default() };
            let mut offered = [100.0, 300.0, 500.0, 600.0, 900.0];
            offered.sort_by_key(|&weight| {
                Attributes { weight: [weight; 2], stretch: [100.0; 2], style: FontStyle::Normal }.distance(&spec)
            });
            offered
        };
        assert_eq!(order(400.0), [500.0, 300.0, 100.0, 600.0, 900.0]);
        assert_eq!(order(200.0), [100.0, 300.0, 500.0, 600.0, 900.0]);
        assert_eq!(order(700.0), [900.0, 600.0, 500.0, 300.0, 100.0]);
    }
}
