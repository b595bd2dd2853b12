//! Breaking text into lines, and placing each line and the inline blocks in it.

use std::ops::Range;

use drypoint_text::Direction;
use taffy::{AvailableSpace, LayoutInput, LayoutOutput, LayoutPartialTree, NodeId, RequestedAxis, RunMode, Size};

use super::inline::{Inline, ItemKind};
use super::pixels;
use super::tree::{Kind, Tree, fit_content, request};
use crate::limits::cost;
use crate::values::{Length, TextAlign, VerticalAlign, WordBreak, WritingMode};

/// Widths go through `f32`, so a line may seem this much too long for the box that was sized to it.
pub(super) const SLACK: f64 = 0.01;

pub(super) struct Line {
    /// Its items, without the spaces that hang at its end.
    pub items: Range<usize>,
    /// Where its first item starts and where its baseline lies, in the box of the lines.
    pub left: f64,
    pub baseline: f64,
    /// What justification adds to each space.
    pub stretch: f64,
}

/// An inline block or an image that has been laid out.
#[derive(Clone, Copy)]
pub(super) struct Atomic {
    /// Its width with its margins.
    pub width: f64,
    pub left_margin: f64,
    /// How far the top of its border is above the line's baseline.
    pub top: f64,
    /// How far its margins reach above and below that baseline.
    extent: [f64; 2],
}

pub(super) struct Lines {
    pub lines: Vec<Line>,
    pub atomics: Vec<Atomic>,
    pub height: f64,
}

impl Inline<'_> {
    /// The room that the first line loses to `text-indent` and to a marker.
    fn indent(&self, width: f64) -> f64 {
        self.spans[0].style.text.indent.of(width) + self.marker.as_ref().map_or(0.0, |marker| marker.inside_width())
    }

    /// Fills each line with as much as fits in `room`. `visit` gets its items, where the next line starts, and its width.
    ///
    /// A word that is too long for a line is broken where that is allowed at the level `emergency` or more freely.
    fn break_lines(
        &self,
        room: f64,
        atomic_widths: &[f64],
        emergency: WordBreak,
        mut visit: impl FnMut(Range<usize>, usize, f64),
    ) {
        let mut start = 0;
        while start < self.items.len() {
            let mut width = if start == 0 { self.indent(if room.is_finite() { room } else { 0.0 }) } else { 0.0 };
            // The line so far without its hanging spaces, and the line as it would be if it ended at the last opportunity.
            let mut solid = (start, width);
            let mut opportunity = None;
            let mut next = self.items.len();
            for (index, item) in self.items.iter().enumerate().skip(start) {
                if item.kind == ItemKind::Break {
                    next = index + 1;
                    break;
                }
                if index > start && item.break_before == WordBreak::Anywhere {
                    opportunity = Some((solid, index));
                }
                width += item.edges[0]
                    + item.edges[1]
                    + if let ItemKind::Atomic(atomic) = item.kind { atomic_widths[atomic] } else { item.advance };
                if item.kind == ItemKind::HangingSpace {
                    continue;
                }
                let in_a_word = (index > start && item.break_before as u8 >= emergency as u8).then_some((solid, index));
                if let Some(end) = opportunity.or(in_a_word).filter(|_| width > room + SLACK) {
                    (solid, next) = end;
                    break;
                }
                solid = (index + 1, width);
            }
            visit(start..solid.0, next, solid.1);
            start = next;
        }
    }
}

impl Tree<'_> {
    pub(super) fn compute_lines(&mut self, inline: &Inline, inputs: &LayoutInput) -> LayoutOutput {
        let width = inputs.known_dimensions.width.unwrap_or_else(|| fit_content(self.inline_widths(inline), inputs));
        if inputs.run_mode == RunMode::ComputeSize && inputs.axis == RequestedAxis::Horizontal {
            return LayoutOutput::from_outer_size(Size { width, height: 0.0 });
        }
        let lines = self.lines(inline, width.into());
        let mut output = LayoutOutput::from_outer_size(Size {
            width,
            height: inputs.known_dimensions.height.unwrap_or(pixels(lines.height)),
        });
        output.baselines.first = lines.lines.first().map(|line| pixels(line.baseline));
        output.baselines.last = lines.lines.last().map(|line| pixels(line.baseline));
        output
    }

    fn inline_widths(&mut self, inline: &Inline) -> [f32; 2] {
        *inline.intrinsic_widths.get_or_init(|| {
            let with_margins = |&node: &NodeId| {
                let margins: f64 = self[node].style.inline_margins().iter().sum();
                self.intrinsic_widths(node).map(|width| f64::from(width) + margins)
            };
            let atomics: Vec<[f64; 2]> = inline.atomics.iter().map(with_margins).collect();
            [(0, 0.0), (1, f64::INFINITY)].map(|(which, room)| {
                let atomic_widths: Vec<f64> = atomics.iter().map(|widths| widths[which]).collect();
                let mut widest = 0.0_f64;
                inline.break_lines(room, &atomic_widths, WordBreak::IfTooLongOrShrunk, |_, _, width| {
                    widest = widest.max(width)
                });
                // Browsers measure in 64ths of a pixel.
                pixels((widest * 64.0).ceil() / 64.0)
            })
        })
    }

    /// Lays out the lines of `inline` in a box of this width, and the inline blocks in them.
    pub(super) fn lines(&mut self, inline: &Inline, width: f64) -> Lines {
        let mut result = Lines { lines: Vec::new(), atomics: Vec::with_capacity(inline.atomics.len()), height: 0.0 };
        if !self.charge(cost::STEP * inline.items.len() as u64) {
            return result;
        }
        for item in &inline.items {
            if let ItemKind::Atomic(atomic) = item.kind {
                result.atomics.push(self.atomic(inline, inline.atomics[atomic], item.span, width));
            }
        }
        let atomic_widths: Vec<f64> = result.atomics.iter().map(|atomic| atomic.width).collect();
        let text = &inline.spans[0].style.text;
        let mut bottoms = Vec::new();
        inline.break_lines(width, &atomic_widths, WordBreak::IfTooLong, |items, next, used| {
            let extents = inline.items[items.start..next].iter().flat_map(|item| match item.kind {
                ItemKind::Atomic(atomic) => [inline.spans[item.span].extent, result.atomics[atomic].extent],
                _ => [inline.spans[item.span].extent; 2],
            });
            let [above, below] =
                extents.fold(inline.spans[0].extent, |all, one| [all[0].max(one[0]), all[1].max(one[1])]);
            // Only now is it known where the top and the bottom of the line are.
            for item in &inline.items[items.start..next] {
                let ItemKind::Atomic(index) = item.kind else { continue };
                let atomic = &mut result.atomics[index];
                atomic.top += match self[inline.atomics[index]].style.details.vertical_align {
                    VerticalAlign::Top => above - atomic.extent[0],
                    VerticalAlign::Bottom => atomic.extent[1] - below,
                    _ => 0.0,
                };
            }
            let is_right_to_left = text.direction == Direction::RightToLeft;
            let at_start = f64::from(is_right_to_left);
            let spare = width - used;
            let ends_paragraph = next == inline.items.len() || inline.items[next - 1].kind == ItemKind::Break;
            let spaces =
                || inline.items[items.clone()].iter().filter(|item| item.kind == ItemKind::HangingSpace).count() as f64;
            let stretch = if text.align == TextAlign::Justify && !ends_paragraph && spare > 0.0 {
                spare / spaces().max(1.0)
            } else {
                0.0
            };
            let share_before = match text.align {
                _ if stretch > 0.0 => 0.0,
                // A line that overflows starts at the start, however it is aligned.
                _ if spare < 0.0 => at_start,
                TextAlign::Start | TextAlign::Justify => at_start,
                TextAlign::End => 1.0 - at_start,
                TextAlign::Left => 0.0,
                TextAlign::Right => 1.0,
                TextAlign::Center | TextAlign::CenterBlocks => 0.5,
            };
            let indent = if items.start == 0 && !is_right_to_left { inline.indent(width) } else { 0.0 };
            result.lines.push(Line {
                items,
                left: indent + spare * share_before,
                baseline: result.height + above,
                stretch,
            });
            result.height += above + below;
            bottoms.extend((text.writing_mode == WritingMode::VerticalLeftToRight).then_some((result.height, above)));
        });
        // A quarter turn clockwise puts the first line on the right, so lines that go from left to right are reversed.
        for (line, (bottom, above)) in result.lines.iter_mut().zip(bottoms) {
            line.baseline = result.height - bottom + above;
        }
        result
    }

    fn atomic(&mut self, inline: &Inline, node: NodeId, span: usize, room: f64) -> Atomic {
        let style = self[node].style.clone();
        let layout = &style.layout;
        let [top, right, bottom, left] =
            [layout.margin_top, layout.margin_right, layout.margin_bottom, layout.margin_left]
                .map(|margin| margin.0.map_or(0.0, |margin: Length| margin.of(room)));
        let available = AvailableSpace::Definite(pixels(room - left - right));
        let mut known = Size::NONE;
        if style.geometry.width.length().is_none() && !matches!(self[node].kind, Kind::Replaced(..)) {
            known.width =
                Some(fit_content(self.intrinsic_widths(node), &request(RunMode::PerformLayout, known, available)));
        }
        let output = self.compute_child_layout(node, request(RunMode::PerformLayout, known, available));
        self[node].layout.size = output.size;

        let height = f64::from(output.size.height);
        let own = if matches!(self[node].kind, Kind::Flex) { output.baselines.first } else { output.baselines.last };
        let baseline = own.filter(|_| !self[node].clips()).map_or(height + bottom, f64::from);
        let extent = [top + baseline, height + bottom - baseline];
        let lowered = inline.spans[span].baseline_of(style.details.vertical_align, extent);
        Atomic {
            width: left + f64::from(output.size.width) + right,
            left_margin: left,
            top: baseline - lowered,
            extent: [extent[0] - lowered, extent[1] + lowered],
        }
    }
}
