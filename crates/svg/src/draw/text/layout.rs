//! Shaping and placing the characters of a `<text>` element, after the text layout algorithm of SVG 2 (section 11.5).

use std::ops::Range;

use drypoint_scene::kurbo::{Affine, Point, Vec2};
use drypoint_text::{Direction, Paragraph, Run};

use super::content::{Content, Span, TextPath};
use crate::css::SizedFont;
use crate::draw::{Reader, State};
use crate::error::Result;
use crate::limits::cost;
use crate::values::{self, Axis, Baseline, TextAnchor, TextOrientation, UnicodeBidi, VerticalAlign, WritingMode};

/// A cluster of the paragraph, and where it goes. Lengths are in user units.
pub(super) struct Item {
    /// Its first character.
    pub character: usize,
    pub span: usize,
    /// The room that it takes along the line, with any spacing after it.
    pub advance: f64,
    /// From a space that has the start of its baseline at the origin and runs along the x axis, to the user space.
    /// `None` if it falls off the end of its path.
    pub frame: Option<Affine>,
    /// From the ems of its glyphs to that space.
    pub glyph_transform: Affine,
    /// How far it is moved along the line and across it, as is all the text after it.
    shift: Vec2,
    /// The part of its advance that is letter spacing.
    letter_spacing: f64,
    /// What `textLength` puts between it and the next item of the text.
    gap: f64,
    /// True once a `textLength` has set its length, so that one further out leaves it alone.
    is_fitted: bool,
}

/// The font of a span, and how far its baseline is below the line's.
#[derive(Clone, Copy)]
pub(super) struct SpanFont {
    pub font: SizedFont,
    baseline: f64,
}

pub(super) struct Layout {
    pub paragraph: Paragraph,
    /// One for each cluster of the paragraph.
    pub items: Vec<Item>,
    /// By span. Only a span that has characters of its own has a font.
    pub fonts: Vec<Option<SpanFont>>,
    is_vertical: bool,
}

impl Layout {
    pub fn new(reader: &Reader, content: &Content, state: &State) -> Result<Self> {
        let is_vertical = content.spans[0].style.text.writing_mode != WritingMode::Horizontal;
        let items = Vec::with_capacity(content.characters.len());
        let mut layout = Self { paragraph: Paragraph::default(), items, fonts: Vec::new(), is_vertical };
        layout.select_fonts(reader, content)?;
        let chunks = layout.shape(reader, content)?;
        for span in content.spans.iter().rev() {
            let axis = if is_vertical { Axis::Y } else { Axis::X };
            if let Some(length) =
                reader.length(span.element, "textLength", axis, &span.style, state).filter(|&length| length >= 0.0)
            {
                reader.session.charge(cost::STEP * span.characters.len() as u64)?;
                layout.fit(span, length);
            }
        }
        let mut pen = Point::ORIGIN;
        let mut previous_path = None;
        for chunk in chunks {
            pen = layout.place(content, chunk, pen, &mut previous_path);
        }
        Ok(layout)
    }

    /// The items of the characters in `range`.
    pub fn items_of(&self, range: &Range<usize>) -> Range<usize> {
        let before = |character| self.items.partition_point(|item| item.character < character);
        before(range.start)..before(range.end)
    }

    fn select_fonts(&mut self, reader: &Reader, content: &Content) -> Result {
        // How far `baseline-shift` lowers each span.
        let mut shifts: Vec<f64> = Vec::with_capacity(content.spans.len());
        for span in &content.spans {
            let parent_font = |parent: usize| reader.fonts.select(&content.spans[parent].style, self.is_vertical);
            shifts.push(match (span.parent, span.style.details.baseline_shift) {
                // With no text around it to say where scripts go, browsers move it by half of its own height.
                (None, script @ (VerticalAlign::Sub | VerticalAlign::Super)) => {
                    let font = reader.fonts.select(&span.style, self.is_vertical)?;
                    font.size
                        * (font.metrics.ascent + font.metrics.descent)
                        * if script == VerticalAlign::Sub { 0.5 } else { -0.5 }
                }
                (None, VerticalAlign::Length(length)) => -length.of(span.style.font.pixels()),
                (None, _) => 0.0,
                (Some(parent), VerticalAlign::Length(length)) => shifts[parent] - length.of(span.style.font.pixels()),
                (Some(parent), VerticalAlign::Sub) => {
                    parent_font(parent).map(|font| shifts[parent] + font.size * font.metrics.subscript_offset)?
                }
                (Some(parent), VerticalAlign::Super) => {
                    parent_font(parent).map(|font| shifts[parent] - font.size * font.metrics.superscript_offset)?
                }
                (Some(parent), _) => shifts[parent],
            });
        }
        self.fonts.resize(content.spans.len(), None);
        for character in &content.characters {
            if self.fonts[character.span].is_none() {
                let font = reader.fonts.select(&content.spans[character.span].style, self.is_vertical)?;
                let baseline = shifts[character.span] + font.size * self.alignment(content, character.span, &font);
                self.fonts[character.span] = Some(SpanFont { font, baseline });
            }
        }
        Ok(())
    }

    /// How far the baseline that a span is aligned by lies above its alphabetic one, in ems.
    fn alignment(&self, content: &Content, span: usize, font: &SizedFont) -> f64 {
        let lineage = || {
            std::iter::successors(Some(&content.spans[span]), |span| Some(&content.spans[span.parent?]))
                .map(|span| &span.style)
        };
        let chosen = |baseline: &Baseline| *baseline != Baseline::Auto;
        let own = lineage().map(|style| style.details.alignment_baseline).find(chosen);
        let baseline = own.or_else(|| lineage().map(|style| style.text.dominant_baseline).find(chosen));
        let metrics = &font.metrics;
        match baseline.unwrap_or(if self.is_vertical { Baseline::Central } else { Baseline::Alphabetic }) {
            Baseline::Auto | Baseline::Alphabetic => 0.0,
            Baseline::Middle => metrics.x_height / 2.0,
            Baseline::Central => (metrics.ascent - metrics.descent) / 2.0,
            Baseline::Hanging => 0.8 * metrics.ascent,
            Baseline::Mathematical => metrics.ascent / 2.0,
            Baseline::Top => metrics.ascent,
            Baseline::Bottom => -metrics.descent,
        }
    }

    /// Shapes each chunk, which starts wherever a character has a position of its own, and gives the items of each.
    fn shape(&mut self, reader: &Reader, content: &Content) -> Result<Vec<Range<usize>>> {
        let characters = &content.characters;
        let path = |index: usize| content.spans[characters[index].span].path;
        let starts_chunk = |index: usize| {
            let joins_previous = || {
                let pair: String = [characters[index - 1].value, characters[index].value].into_iter().collect();
                !drypoint_text::starts_grapheme(&pair, characters[index - 1].value.len_utf8())
            };
            path(index) != path(index - 1)
                || characters[index].position != [None; 2] && (characters[index].value.is_ascii() || !joins_previous())
        };
        let mut chunks = Vec::new();
        let mut chunk = ChunkText::default();
        let mut start = 0;
        for end in (1..=characters.len()).filter(|&end| end == characters.len() || starts_chunk(end)) {
            chunk.fill(content, &self.fonts, start..end);
            let first = self.items.len();
            let direction = content.spans[0].style.text.direction;
            reader.fonts.shape(content.spans[0].element, &chunk.text, &chunk.runs, direction, &mut self.paragraph)?;
            reader.session.charge(cost::MEASUREMENT * (end - start) as u64)?;
            self.add_items(content, &chunk, start..end);
            // Spacing goes between letters, so there is none at the end of a chunk.
            if let Some(last) = self.paragraph.visual_order(first..self.items.len()).last() {
                self.items[last].advance -= std::mem::take(&mut self.items[last].letter_spacing);
            }
            chunks.extend(Some(first..self.items.len()).filter(|items| !items.is_empty()));
            start = end;
        }
        Ok(chunks)
    }

    /// Makes an item of each new cluster of the paragraph.
    fn add_items(&mut self, content: &Content, chunk: &ChunkText, characters: Range<usize>) {
        // The first character whose shift has not been applied. Those inside a cluster move the next cluster.
        let mut unshifted = characters.start;
        for cluster in &self.paragraph.clusters[self.items.len()..] {
            let (index, is_control) = chunk.character_at(cluster.start, characters.clone());
            let character = &content.characters[index];
            let style = &content.spans[character.span].style;
            let Some(SpanFont { font, .. }) = self.fonts[character.span] else { continue };
            let shifted = &content.characters[unshifted.min(index + 1)..=index];
            let [x, y] = [0, 1].map(|axis| shifted.iter().map(|character| character.shift[axis]).sum::<f64>());
            unshifted = index + 1;

            let mut advance = f64::from(cluster.advance) * font.size;
            let mut glyph_transform = Affine::scale(font.size);
            let is_upright = match style.text.orientation {
                _ if !self.is_vertical || is_control => false,
                TextOrientation::Mixed => drypoint_text::is_upright(character.value),
                orientation => orientation == TextOrientation::Upright,
            };
            if is_upright {
                // It is turned back about the middle of its em square, and takes one em of the line.
                let middle = font.size * (font.metrics.ascent - font.metrics.descent) / 2.0;
                let centered = Affine::translate((-advance / 2.0, middle)) * glyph_transform;
                glyph_transform = Affine::translate((font.size / 2.0, -middle)) * values::rotation(-90.0) * centered;
                advance = font.size;
            }
            let spacing = |length: Option<values::Length>| length.map_or(0.0, |length| length.of(font.size));
            let letter_spacing =
                if cluster.is_cursive || advance == 0.0 { 0.0 } else { spacing(style.font.letter_spacing.0) };
            advance += letter_spacing;
            if matches!(character.value, ' ' | '\u{a0}') && !is_control {
                advance += spacing(style.text.word_spacing.0);
            }
            let shift = if self.is_vertical { Vec2::new(y, -x) } else { Vec2::new(x, y) };
            self.items.push(Item {
                character: index,
                span: character.span,
                advance,
                frame: None,
                glyph_transform,
                shift,
                letter_spacing,
                gap: 0.0,
                is_fitted: false,
            });
        }
    }

    /// Spaces or stretches the items of `span` to make it `length` long.
    fn fit(&mut self, span: &Span, length: f64) {
        let range = self.items_of(&span.characters);
        let items = &mut self.items[range];
        let shifts: f64 = items.iter().skip(1).map(|item| item.shift.x).sum();
        let missing = length - shifts - items.iter().map(|item| item.advance + item.gap).sum::<f64>();
        if span.element.attribute("lengthAdjust") == Some("spacingAndGlyphs") {
            let free: f64 = items.iter().filter(|item| !item.is_fitted).map(|item| item.advance).sum();
            let stretch = Some((free + missing) / free).filter(|stretch| (0.0..1e9).contains(stretch)).unwrap_or(1.0);
            for item in items.iter_mut().filter(|item| !item.is_fitted) {
                item.advance *= stretch;
                item.letter_spacing *= stretch;
                item.glyph_transform = item.glyph_transform.then_scale_non_uniform(stretch, 1.0);
            }
        } else {
            // There is a gap between any two items that are not both in an inner span that has its own length.
            let has_gap = |items: &[Item], index: usize| !(items[index].is_fitted && items[index + 1].is_fitted);
            let gaps: Vec<usize> = (0..items.len().saturating_sub(1)).filter(|&index| has_gap(items, index)).collect();
            gaps.iter().for_each(|&index| items[index].gap += missing / gaps.len() as f64);
        }
        items.iter_mut().for_each(|item| item.is_fitted = true);
    }

    /// Places one chunk, and gives the point from which the next goes on if it has no position of its own.
    ///
    /// `pen` is in a space whose x runs along the line: the user space, turned if the text is vertical. On a path, x is the
    /// distance along the path.
    fn place(
        &mut self,
        content: &Content,
        chunk: Range<usize>,
        mut pen: Point,
        previous_path: &mut Option<usize>,
    ) -> Point {
        let first = &content.characters[self.items[chunk.start].character];
        let span = &content.spans[first.span];
        let to_user = if self.is_vertical { values::rotation(90.0) } else { Affine::IDENTITY };
        let [along, across] =
            if self.is_vertical { [first.position[1], first.position[0].map(|x| -x)] } else { first.position };
        if span.path != *previous_path {
            let path_end = previous_path
                .and_then(|path| content.paths[path].at(pen.x.min(content.paths[path].length_after_offset())));
            pen = if span.path.is_some() {
                Point::ORIGIN
            } else {
                path_end.map_or(pen, |end| to_user.inverse() * end * Point::ORIGIN)
            };
            *previous_path = span.path;
        }
        pen = Point::new(along.unwrap_or(pen.x), across.filter(|_| span.path.is_none()).unwrap_or(pen.y));

        pen += std::mem::take(&mut self.items[chunk.start].shift);
        let length: f64 = self.items[chunk.clone()].iter().map(|item| item.advance + item.gap + item.shift.x).sum();
        let is_right_to_left = content.spans[0].style.text.direction == Direction::RightToLeft;
        let share_before = match span.style.text.anchor {
            TextAnchor::Start => 0.0,
            TextAnchor::Middle => 0.5,
            TextAnchor::End => 1.0,
        };
        let anchoring = -length * if is_right_to_left { 1.0 - share_before } else { share_before };
        let start = pen.x;
        for index in self.paragraph.visual_order(chunk) {
            let item = &mut self.items[index];
            pen += item.shift;
            let gap_before = if self.paragraph.clusters[index].level % 2 == 1 { item.gap } else { 0.0 };
            pen.x += gap_before;
            let baseline = self.fonts[item.span].map_or(0.0, |font| font.baseline);
            let frame = match span.path {
                None => Some(to_user.pre_translate(Vec2::new(pen.x + anchoring, pen.y + baseline))),
                Some(path) => {
                    let half = (item.advance - item.letter_spacing) / 2.0;
                    let middle = content.paths[path].at(pen.x + anchoring + half);
                    middle.map(|middle| middle.pre_translate(Vec2::new(-half, pen.y + baseline)))
                }
            };
            let rotation = content.characters[item.character].rotation;
            item.frame = if rotation == 0.0 { frame } else { frame.map(|frame| frame * values::rotation(rotation)) };
            pen.x += item.advance + item.gap - gap_before;
        }
        Point::new(if is_right_to_left { start - length } else { pen.x }, pen.y)
    }
}

impl TextPath {
    /// A space that has its origin this far after the start offset and its x axis along the path, if the path is that long.
    fn at(&self, distance: f64) -> Option<Affine> {
        let distance = distance + self.start_offset;
        let (point, direction) =
            self.walker.at(if self.is_reversed { self.walker.length() - distance } else { distance })?;
        let direction = if self.is_reversed { -direction } else { direction };
        Some(Affine::rotate(direction.atan2()).then_translate(point.to_vec2()))
    }

    /// A little less than the rest of the path, so that it is still on it after rounding.
    fn length_after_offset(&self) -> f64 {
        self.walker.length() * (1.0 - 1e-9) - self.start_offset
    }
}

/// The text of one chunk as it is shaped, with the control characters that `unicode-bidi` stands for.
#[derive(Default)]
struct ChunkText {
    text: String,
    runs: Vec<Run>,
    /// The byte offset of each of the chunk's characters.
    offsets: Vec<u32>,
}

impl ChunkText {
    fn fill(&mut self, content: &Content, fonts: &[Option<SpanFont>], characters: Range<usize>) {
        self.text.clear();
        self.runs.clear();
        self.offsets.clear();
        let controls = |span: Option<usize>| span.map_or(["", ""], |span| bidi_controls(&content.spans[span].style));
        let mut bidi = None;
        let mut previous: Option<&SpanFont> = None;
        for character in &content.characters[characters] {
            let Some(font) = &fonts[character.span] else { continue };
            let wanted = content.spans[character.span].bidi;
            if wanted != bidi {
                self.text.extend([controls(bidi)[1], controls(wanted)[0]]);
                bidi = wanted;
            }
            self.offsets.push(self.text.len() as u32);
            self.text.push(character.value);
            let continues = previous.is_some_and(|previous| {
                (previous.font.id, previous.font.size, previous.baseline)
                    == (font.font.id, font.font.size, font.baseline)
            });
            match self.runs.last_mut() {
                Some(run) if continues => run.end = self.text.len(),
                _ => self.runs.push(Run { end: self.text.len(), font: font.font.id }),
            }
            previous = Some(font);
        }
    }

    /// The index in the content of the character at a byte offset, or of the next one if a control character is there.
    fn character_at(&self, offset: u32, characters: Range<usize>) -> (usize, bool) {
        let is_one_byte_each = self.text.len() == self.offsets.len();
        let found = if is_one_byte_each { Ok(offset as usize) } else { self.offsets.binary_search(&offset) };
        let (Ok(index) | Err(index)) = found;
        ((characters.start + index).min(characters.end - 1), found.is_err())
    }
}

/// The control characters that open and close the text of an element, as CSS Writing Modes 3 defines them (section 2.4.2).
pub(crate) fn bidi_controls(style: &crate::css::Style) -> [&'static str; 2] {
    let by_direction = |left, right| if style.text.direction == Direction::LeftToRight { left } else { right };
    match style.details.unicode_bidi {
        UnicodeBidi::Normal => ["", ""],
        UnicodeBidi::Embed => [by_direction("\u{202a}", "\u{202b}"), "\u{202c}"],
        UnicodeBidi::Override => [by_direction("\u{202d}", "\u{202e}"), "\u{202c}"],
        UnicodeBidi::Isolate => [by_direction("\u{2066}", "\u{2067}"), "\u{2069}"],
        UnicodeBidi::Plaintext => ["\u{2068}", "\u{2069}"],
    }
}
