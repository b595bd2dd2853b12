//! From the font properties of a style to a font of the `text` crate.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

use drypoint_text::{Direction, FontId, FontSpec, Metrics, Paragraph, Run, Setting, Shaper};

use super::properties::{Font, Style};
use crate::dom::Element;
use crate::error::Result;
use crate::limits::cost;
use crate::session::Session;
use crate::values::{FontCaps, FontKerning};

/// A font at a size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SizedFont {
    pub id: FontId,
    /// The size of an em in user units.
    pub size: f64,
    pub metrics: Metrics,
}

/// What a font was last looked up by. Most text has the font of the text before it.
struct Lookup {
    font: Rc<Font>,
    language: Option<Arc<str>>,
    is_vertical: bool,
    found: SizedFont,
}

/// The fonts of one document.
pub(crate) struct Fonts<'a> {
    session: &'a Session<'a>,
    shaper: RefCell<Shaper<'a>>,
    last: RefCell<Option<Lookup>>,
}

impl<'a> Fonts<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Self { session, shaper: Shaper::new(session.fonts).into(), last: RefCell::default() }
    }

    pub fn shaper(&self) -> RefMut<'_, Shaper<'a>> {
        self.shaper.borrow_mut()
    }

    /// The font of `style`. `is_vertical` asks for the forms that glyphs have in vertical text.
    pub fn select(&self, style: &Style, is_vertical: bool) -> Result<SizedFont> {
        let language = &style.ambient.language;
        let mut last = self.last.borrow_mut();
        let is_same = |last: &&Lookup| {
            (Rc::ptr_eq(&last.font, &style.font) || last.font == style.font)
                && last.language == *language
                && last.is_vertical == is_vertical
        };
        if let Some(last) = last.as_ref().filter(is_same) {
            return Ok(last.found);
        }
        let mut spec = FontSpec { language: language.clone(), ..spec(&style.font) };
        spec.features.extend(is_vertical.then_some(Setting { tag: *b"vert", value: 1.0 }));
        let mut shaper = self.shaper();
        let id = shaper.font(&spec)?;
        self.session.charge(cost::STEP * shaper.take_steps())?;
        let metrics = *shaper.metrics(id);
        let adjustment = style.font.size_adjust.map_or(1.0, |x_height| (x_height.0 / metrics.x_height).clamp(0.0, 1e3));
        let found = SizedFont { id, size: style.font.pixels() * adjustment, metrics };
        *last = Some(Lookup { font: style.font.clone(), language: language.clone(), is_vertical, found });
        Ok(found)
    }

    /// The x-height of `font` and the width of its zero, in ems. CSS says to take half an em if there is no font.
    pub fn units(&self, font: &Font) -> [f64; 2] {
        let mut shaper = self.shaper();
        shaper.font(&spec(font)).map_or([0.5; 2], |id| [shaper.metrics(id).x_height, shaper.metrics(id).zero_width])
    }

    /// Shapes the text of `element`, and reports the fonts and characters that are missing.
    pub fn shape(
        &self,
        element: Element,
        text: &str,
        runs: &[Run],
        direction: Direction,
        paragraph: &mut Paragraph,
    ) -> Result {
        let mut shaper = self.shaper();
        shaper.shape(text, runs, direction, paragraph);
        for substitution in shaper.take_substitutions() {
            self.session.report.warn(element.place(), format_args!("{substitution}"));
        }
        self.session.charge(cost::STEP * shaper.take_steps())
    }

    /// Tells the session which families the document has used.
    pub fn record_families(&self) {
        self.session.families.borrow_mut().extend(self.shaper().families().map(String::from));
    }
}

fn spec(font: &Font) -> FontSpec {
    let off = |tag: &[u8; 4]| Setting { tag: *tag, value: 0.0 };
    let mut features = Vec::new();
    if font.kerning == FontKerning::None {
        features.push(off(b"kern"));
    }
    // Letters that are spaced out are not joined.
    if font.letter_spacing.0.is_some_and(|spacing| spacing != Default::default()) {
        features.extend([off(b"liga"), off(b"clig")]);
    }
    let variants =
        [&font.ligatures, &font.numerals, &font.east_asian].into_iter().filter_map(|variants| variants.0.as_ref());
    features.extend(variants.flat_map(|variants| variants.0.iter()));
    features.extend(font.features.0.iter().flat_map(|settings| settings.0.iter()));
    FontSpec {
        families: font.families.0.clone(),
        weight: font.weight.0,
        stretch: font.stretch.0,
        style: font.style,
        small_caps: font.caps == FontCaps::SmallCaps,
        features,
        variations: font.variations.0.as_ref().map_or_else(Vec::new, |settings| settings.0.to_vec()),
        language: None,
    }
}
