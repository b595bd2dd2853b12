//! Sets of pixels, as lists of spans along rows.

/// Neighbouring pixels of one row. Each end is `row << 32 | column`, so spans compare as their pixels do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    start: u64,
    end: u64,
}

impl Span {
    /// The pixels from column `left` up to, but without, column `right`.
    #[inline(always)]
    pub fn new(row: u32, left: u32, right: u32) -> Self {
        let row = u64::from(row) << 32;
        Self { start: row | u64::from(left), end: row | u64::from(right) }
    }

    pub fn row(self) -> u32 {
        (self.start >> 32) as u32
    }

    pub fn column(self) -> u32 {
        self.start as u32
    }

    pub fn length(self) -> u32 {
        (self.end - self.start) as u32
    }
}

/// Sorts spans, and joins those that overlap or abut.
pub fn unite(spans: &mut Vec<Span>) {
    // They come in sorted stretches, one for each ring or edge, which a stable sort merges.
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let is_joined = next.start <= kept.end;
        if is_joined {
            kept.end = kept.end.max(next.end);
        }
        is_joined
    });
}

/// Unites a long list that is about to grow, so that memory follows the pixels and not how often they are drawn.
pub fn compact(spans: &mut Vec<Span>) {
    const LONG: usize = 1 << 20;
    if spans.len() > LONG && spans.len() > spans.capacity() / 8 * 7 {
        unite(spans);
        spans.reserve(spans.len());
    }
}

/// Adds to `rest` what lies in `spans` and not in `holes`. Both are sorted, and neither overlaps itself.
pub fn subtract(spans: &[Span], holes: &[Span], rest: &mut Vec<Span>) {
    let mut holes = holes.iter().peekable();
    for &Span { mut start, end } in spans {
        while let Some(hole) = holes.peek().filter(|hole| hole.start < end) {
            if start < hole.start {
                rest.push(Span { start, end: hole.start });
            }
            start = start.max(hole.end);
            if hole.end >= end {
                break;
            }
            holes.next();
        }
        if start < end {
            rest.push(Span { start, end });
        }
    }
}
