//! What a piece of text asks of its font, in the terms of CSS.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A family that stands for a kind of font, and not for one design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum GenericFamily {
    Serif,
    SansSerif,
    Monospace,
    Cursive,
    Fantasy,
    SystemUi,
}

/// One entry of a `font-family` list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// A family by its name, in any letter case.
    Named(Box<str>),
    /// A kind of font.
    Generic(GenericFamily),
}

impl Family {
    /// The family that an unquoted name means: a generic one if it is a CSS keyword such as `sans-serif`.
    pub fn from_name(name: &str) -> Self {
        const KEYWORDS: [(&str, GenericFamily); 6] = [
            ("serif", GenericFamily::Serif),
            ("sans-serif", GenericFamily::SansSerif),
            ("monospace", GenericFamily::Monospace),
            ("cursive", GenericFamily::Cursive),
            ("fantasy", GenericFamily::Fantasy),
            ("system-ui", GenericFamily::SystemUi),
        ];
        let generic = KEYWORDS.iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(name));
        generic.map_or_else(|| Self::Named(name.into()), |&(_, generic)| Self::Generic(generic))
    }
}

/// Whether a font is upright or slanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum FontStyle {
    #[default]
    Normal,
    Italic,
    Oblique,
}

/// An OpenType feature or a variation axis, and its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    /// Its four letters, such as `liga` or `wght`.
    pub tag: [u8; 4],
    /// For a feature, 0 is off and 1 is on.
    pub value: f32,
}

/// The font that a piece of text asks for, apart from its size.
#[derive(Clone, Debug, PartialEq)]
pub struct FontSpec {
    /// The families to try in turn. If there are none, the library's default family is used.
    pub families: Arc<[Family]>,
    /// From 1 to 1000, where 400 is normal and 700 is bold.
    pub weight: f32,
    /// The width as a percentage of the normal one.
    pub stretch: f32,
    /// Upright or slanted.
    pub style: FontStyle,
    /// Draws lower case as small capitals, which are made by scaling if the font has none.
    pub small_caps: bool,
    /// OpenType features to turn on or off. A later setting overrides an earlier one.
    pub features: Vec<Setting>,
    /// Values for the axes of a variable font. They override the weight and the width.
    pub variations: Vec<Setting>,
    /// The language of the text as a BCP 47 tag, which chooses between regional forms of glyphs.
    pub language: Option<Arc<str>>,
}

impl Default for FontSpec {
    fn default() -> Self {
        Self {
            families: Arc::default(),
            weight: 400.0,
            stretch: 100.0,
            style: FontStyle::Normal,
            small_caps: false,
            features: Vec::new(),
            variations: Vec::new(),
            language: None,
        }
    }
}
