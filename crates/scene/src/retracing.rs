//! Finds out whether a path runs along the same line or curve more than once.

use crate::path::{Paths, Retracing, Verb};

/// A segment, as an interval on a track. Horizontal lines share a track if they have the same y, vertical lines if they
/// have the same x, and other segments if they have the same points.
#[derive(Clone, Copy)]
struct Stretch {
    track: u64,
    start: f32,
    end: f32,
    is_forward: bool,
    /// It closes an open contour, so a stroke leaves it out.
    is_fill_only: bool,
}

impl Paths {
    /// Whether the path with this index retraces itself. The answer is worked out on the first call, and kept.
    pub fn retracing(&self, path: u32) -> Retracing {
        *self.records[path as usize].retracing.get_or_init(|| find_retracing(self.stretches(path)))
    }

    fn stretches(&self, path: u32) -> Vec<Stretch> {
        let mut stretches = Vec::with_capacity(self.verb_count(path) as usize);
        for contour in self.contours(path) {
            let verbs = self.verbs(contour);
            let mut at = contour.first_point as usize;
            for (index, &verb) in verbs.iter().enumerate().skip(1) {
                let points = &self.points[at..=at + verb.points()];
                at += verb.points();
                let (from, to) = (points[0], points[points.len() - 1]);
                let axis = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
                let track = match verb {
                    Verb::Line if from[1] == to[1] => hash([f64::MAX, to[1]]),
                    Verb::Line if from[0] == to[0] => hash([to[0], f64::MAX]),
                    _ => points.iter().fold(0, |sum: u64, &point| sum.wrapping_add(hash(point))),
                };
                // Measuring from the path's corner keeps `f32` precise far from the origin.
                let bounds = self.records[path as usize].bounds;
                let [start, end] = [from, to].map(|point| (point[axis] - [bounds.x0, bounds.y0][axis]) as f32);
                if start != end {
                    stretches.push(Stretch {
                        track,
                        start: start.min(end),
                        end: start.max(end),
                        is_forward: start < end,
                        is_fill_only: index + 1 == verbs.len() && !contour.closed,
                    });
                }
            }
        }
        stretches
    }
}

fn hash([x, y]: [f64; 2]) -> u64 {
    // Rounding to `f32` forgives the noise of relative coordinates. Adding zero makes both zeros alike.
    let bits = u64::from((x as f32 + 0.0).to_bits()) << 32 | u64::from((y as f32 + 0.0).to_bits());
    let product = (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

fn find_retracing(mut stretches: Vec<Stretch>) -> Retracing {
    // Few tracks are shared, so counting them by hash leaves little to sort.
    let mut counts = vec![0_u8; (8 * stretches.len()).next_power_of_two()];
    let mask = counts.len() - 1;
    for stretch in &stretches {
        let count = &mut counts[stretch.track as usize & mask];
        *count = count.saturating_add(1);
    }
    stretches.retain(|stretch| counts[stretch.track as usize & mask] > 1);
    stretches.sort_unstable_by(|a, b| a.track.cmp(&b.track).then(a.start.total_cmp(&b.start)));

    let mut retracing = Retracing::default();
    for track in stretches.chunk_by(|a, b| a.track == b.track) {
        // How far along the track the stretches so far have reached: in each direction for a fill, and for a stroke.
        let mut filled = [f32::MIN; 2];
        let mut stroked = f32::MIN;
        for stretch in track {
            let filled = &mut filled[usize::from(stretch.is_forward)];
            retracing.fill |= stretch.start < *filled;
            *filled = filled.max(stretch.end);
            if !stretch.is_fill_only {
                retracing.stroke |= stretch.start < stroked;
                stroked = stroked.max(stretch.end);
            }
        }
    }
    retracing
}
