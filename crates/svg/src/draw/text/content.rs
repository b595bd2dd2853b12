//! The characters of a `<text>` element, with the spans that they are in and the positions that are given for them.

use std::ops::Range;
use std::rc::Rc;

use crate::LimitError;
use crate::css::Style;
use crate::dom::{Child, Element, Tag};
use crate::draw::{Reader, State};
use crate::error::Result;
use crate::geometry::{Outline, PathWalker};
use crate::limits::cost;
use crate::session::with_stack;
use crate::values::{Axis, Display, Length, LengthList, NumberList, TextTransform, UnicodeBidi};

/// The `<text>` element or an element inside it.
pub(super) struct Span<'a> {
    pub element: Element<'a>,
    pub style: Style,
    pub parent: Option<usize>,
    /// Its characters, with those of the spans inside it.
    pub characters: Range<usize>,
    /// The first span after those that are inside it.
    pub end: usize,
    /// The path that it follows, as an index into [`Content::paths`].
    pub path: Option<usize>,
    /// The nearest span, from this one up, that sets `unicode-bidi`.
    pub bidi: Option<usize>,
}

pub(super) struct Character {
    pub value: char,
    pub span: usize,
    /// The `x` and `y` at which it starts anew.
    pub position: [Option<f64>; 2],
    /// Its `dx` and `dy`.
    pub shift: [f64; 2],
    /// In degrees.
    pub rotation: f64,
}

pub(super) struct TextPath {
    pub walker: Rc<PathWalker>,
    pub start_offset: f64,
    pub is_reversed: bool,
}

#[derive(Default)]
pub(super) struct Content<'a> {
    /// In document order, so the first is the `<text>` element.
    pub spans: Vec<Span<'a>>,
    pub characters: Vec<Character>,
    pub paths: Vec<TextPath>,
    /// True if the last character is a space that is dropped unless more text follows.
    ends_in_collapsible_space: bool,
    bytes: u64,
}

/// Gives `push` the characters that `character` becomes under `text-transform`, after the character `previous`.
pub(crate) fn push_transformed(
    character: char,
    previous: Option<char>,
    transform: TextTransform,
    mut push: impl FnMut(char),
) {
    let starts_word =
        || previous.is_none_or(|previous| !previous.is_alphanumeric() && !matches!(previous, '\'' | '\u{2019}' | '_'));
    match transform {
        TextTransform::Uppercase => character.to_uppercase().for_each(push),
        TextTransform::Lowercase => character.to_lowercase().for_each(push),
        TextTransform::Capitalize if starts_word() => character.to_uppercase().for_each(push),
        TextTransform::Capitalize | TextTransform::None => push(character),
    }
}

impl<'a> Content<'a> {
    pub fn gather(reader: &mut Reader<'a>, element: Element<'a>, style: &Style, state: &State) -> Result<Self> {
        let mut content = Self::default();
        content.add_span(reader, element, style.clone(), None, None, state)?;
        if content.ends_in_collapsible_space {
            content.characters.pop();
        }
        let count = content.characters.len();
        for span in &mut content.spans {
            span.characters = span.characters.start.min(count)..span.characters.end.min(count);
        }
        // An inner span comes later, so its positions override those of the spans around it.
        for span in content.spans.iter().filter(|span| span.element.tag() != Tag::TextPath) {
            let characters = &mut content.characters[span.characters.clone()];
            for (index, axis, names) in [(0, Axis::X, ["x", "dx"]), (1, Axis::Y, ["y", "dy"])] {
                let [positions, shifts] = names.map(|name| {
                    let list: LengthList =
                        reader.cascade.attribute(span.element, name, &span.style).unwrap_or_default();
                    list.0.into_iter().map(|length| length.along(axis, state.viewport))
                });
                characters
                    .iter_mut()
                    .zip(positions)
                    .for_each(|(character, position)| character.position[index] = Some(position));
                characters.iter_mut().zip(shifts).for_each(|(character, shift)| character.shift[index] = shift);
            }
            if let Some(NumberList(angles)) = reader.cascade.attribute(span.element, "rotate", &span.style) {
                reader.session.charge(characters.len() as u64)?;
                let angles = angles.iter().chain(angles.last().into_iter().cycle());
                characters.iter_mut().zip(angles).for_each(|(character, &angle)| character.rotation = angle);
            }
        }
        Ok(content)
    }

    fn add_span(
        &mut self,
        reader: &mut Reader<'a>,
        element: Element<'a>,
        style: Style,
        parent: Option<usize>,
        path: Option<usize>,
        state: &State,
    ) -> Result {
        let index = self.spans.len();
        let start = self.characters.len();
        let bidi = if style.details.unicode_bidi == UnicodeBidi::Normal {
            parent.and_then(|parent| self.spans[parent].bidi)
        } else {
            Some(index)
        };
        self.spans.push(Span {
            element,
            style: style.clone(),
            parent,
            characters: start..start,
            end: index,
            path,
            bidi,
        });
        if element.tag() == Tag::Tref {
            if let Some(source) =
                element.target().filter(|source| source.tag().is_drawn() || source.tag() == Tag::Tspan)
            {
                reader.session.charge(cost::STEP * u64::from(source.end() - source.id))?;
                source.texts().try_for_each(|text| self.add_text(reader, text, index))?;
            }
        } else {
            for child in element.content() {
                match child {
                    Child::Text(text) => self.add_text(reader, text, index)?,
                    Child::Element(child) => with_stack(|| self.add_child(reader, child, &style, index, state))?,
                }
            }
        }
        self.spans[index].characters.end = self.characters.len();
        self.spans[index].end = self.spans.len();
        Ok(())
    }

    fn add_child(
        &mut self,
        reader: &mut Reader<'a>,
        element: Element<'a>,
        parent_style: &Style,
        parent: usize,
        state: &State,
    ) -> Result {
        if state.is_copy {
            reader.charge_copy(element)?;
        }
        let is_path = element.tag() == Tag::TextPath;
        // A path can only be directly in the text, or in a link that is.
        let may_be_path =
            || self.spans[parent].path.is_none() && matches!(self.spans[parent].element.tag(), Tag::Text | Tag::A);
        if !(matches!(element.tag(), Tag::Tspan | Tag::Tref | Tag::A) || is_path && may_be_path())
            || !reader.meets_conditions(element)
        {
            return Ok(());
        }
        let style = reader.cascade.compute(element, parent_style)?;
        let mut path = self.spans[parent].path;
        if is_path {
            let Some(found) = text_path(reader, element, &style, state)? else { return Ok(()) };
            path = Some(self.paths.len());
            self.paths.push(found);
        }
        if style.effects.display == Display::None {
            return Ok(());
        }
        let state = reader.descend(state)?;
        self.add_span(reader, element, style, Some(parent), path, &state)
    }

    /// Adds text. SVG breaks no lines, so a newline is a space, as is a tab.
    fn add_text(&mut self, reader: &Reader, text: &str, span: usize) -> Result {
        let properties = &self.spans[span].style.text;
        let collapses = properties.white_space.collapses_spaces();
        let limit = reader.session.options.limits.text_bytes;
        reader.session.charge(text.len() as u64)?;
        self.characters.reserve(text.len().min(limit as usize));
        for character in text.chars() {
            let is_space = matches!(character, ' ' | '\t' | '\n' | '\r');
            if is_space && collapses && (self.ends_in_collapsible_space || self.characters.is_empty()) {
                continue;
            }
            self.ends_in_collapsible_space = is_space && collapses;
            self.bytes += character.len_utf8() as u64;
            if self.bytes > limit {
                return Err(LimitError::TextBytes(limit).into());
            }
            let previous = self.characters.last().map(|last| last.value);
            push_transformed(if is_space { ' ' } else { character }, previous, properties.transform, |value| {
                self.characters.push(Character { value, span, position: [None; 2], shift: [0.0; 2], rotation: 0.0 });
            });
        }
        Ok(())
    }
}

/// The path of a `textPath` element, from its `path` attribute or else from the shape that it refers to.
fn text_path<'a>(
    reader: &mut Reader<'a>,
    element: Element<'a>,
    style: &Style,
    state: &State,
) -> Result<Option<TextPath>> {
    let coarse_radius = reader.coarse_radius(state);
    let own = element
        .attribute("path")
        .map(|data| Outline::Path(data).to_path(coarse_radius))
        .filter(|path| !path.is_empty());
    let shape = element.target().filter(|shape| own.is_none() && shape.tag().is_shape());
    let owner = shape.unwrap_or(element);
    let mut stated_length = None;
    if let Some(shape) = shape {
        stated_length = reader.cascade.attribute::<f64>(shape, "pathLength", style).filter(|&length| length > 1e-30);
    }
    if !reader.text_paths.contains_key(&owner.id) {
        let path = match (own, shape) {
            (Some(path), _) => path,
            (None, Some(shape)) => {
                let style = reader.tree_style(shape)?;
                let transform =
                    reader.transform(shape, "transform", &style, state, &|_, _| Ok(()))?.unwrap_or_default();
                transform
                    * reader
                        .outline(shape, &style, state)
                        .map(|outline| outline.to_path(coarse_radius))
                        .unwrap_or_default()
            }
            (None, None) => {
                reader.warn(element, "<textPath> is left out, since it refers to no shape");
                return Ok(None);
            }
        };
        reader.session.charge(2 * cost::SEGMENT * path.elements().len() as u64)?;
        reader.text_paths.insert(owner.id, PathWalker::new(&path).into());
    }
    let walker = reader.text_paths[&owner.id].clone();
    let offset: Length = reader.cascade.attribute(element, "startOffset", style).unwrap_or_default();
    let scale = stated_length.map_or(1.0, |stated| walker.length() / stated);
    let start_offset = offset.pixels * scale + offset.fraction * walker.length();
    Ok(Some(TextPath { walker, start_offset, is_reversed: element.attribute("side") == Some("right") }))
}
