//! What a scene notes of each draw as it is added, so that the engines need not search for it on every frame: which
//! outlines are repeated, and which opaque shapes are the largest.

use crate::command::{Brush, Draw, Occluder, Repeat, Shape};
use crate::scene::Encoding;
use kurbo::Rect;

/// How many of a path's most recent [`Repeat`]s a new draw is compared with.
const RECENT_REPEATS: usize = 6;
/// How many [`Occluder`]s a scene keeps.
const MOST_OCCLUDERS: usize = 8;

impl Encoding {
    /// Counts a draw of `shape`, and returns the index of its [`Repeat`]. The first draw of a path belongs to none.
    #[inline]
    pub(crate) fn note_repeat(&mut self, shape: &Shape) -> Option<u32> {
        let record = &mut self.paths.records[shape.path as usize];
        if !std::mem::replace(&mut record.is_drawn, true) {
            return None;
        }
        let latest = record.latest_repeat;
        let mut recent =
            std::iter::successors(latest, |&index| self.repeats[index as usize].previous).take(RECENT_REPEATS);
        let index = recent.find(|&index| self.is_translation_of(shape, &self.repeats[index as usize].shape));
        let index = index.unwrap_or_else(|| {
            let index = self.repeats.len() as u32;
            self.repeats.push(Repeat { shape: *shape, count: 0, previous: latest });
            self.paths.records[shape.path as usize].latest_repeat = Some(index);
            index
        });
        self.repeats[index as usize].count += 1;
        Some(index)
    }

    fn is_translation_of(&self, a: &Shape, b: &Shape) -> bool {
        let linear = |shape: &Shape| {
            let [a, b, c, d, ..] = self.transforms[shape.transform as usize].as_coeffs();
            [a, b, c, d]
        };
        let pen = |shape: &Shape| shape.stroke.map(|index| &self.strokes[index as usize]);
        linear(a) == linear(b) && a.fill == b.fill && (a.stroke == b.stroke || pen(a) == pen(b))
    }

    /// Notes the draw that is about to be added, if it is among the largest opaque ones.
    #[inline]
    pub(crate) fn note_occluder(&mut self, draw: &Draw, bounds: Rect) {
        let is_opaque = matches!(draw.brush, Brush::Solid(color) if color.a == 1.0) && draw.opacity == 1.0;
        let is_plain_fill = draw.shape.stroke.is_none() && !draw.shape.fill.inverted;
        if !(is_opaque && is_plain_fill && self.paths.records[draw.shape.path as usize].is_star_shaped) {
            return;
        }
        // They are kept from the largest to the smallest. Of two equal ones the later comes first, since it hides more.
        let area = bounds.area();
        if self.occluders.get(MOST_OCCLUDERS - 1).is_none_or(|smallest| area >= smallest.area) {
            self.occluders.truncate(MOST_OCCLUDERS - 1);
            let place = self.occluders.partition_point(|occluder| occluder.area > area);
            self.occluders.insert(place, Occluder { command: self.commands.len() as u32, area });
        }
    }
}
