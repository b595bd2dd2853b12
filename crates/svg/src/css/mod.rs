//! Style sheets and the cascade.
//!
//! `sheet` reads the rules, `matching` finds the elements that each selects, and `cascade` applies an element's
//! declarations in order to get its [`Style`]. A declaration's value stays text until it is applied, so that one which is
//! invalid simply leaves the value before it in place.

mod cascade;
mod conditions;
mod declaration;
mod font_face;
mod fonts;
mod html_defaults;
mod index;
mod matching;
mod properties;
mod recent;
mod selector;
mod sheet;
mod shorthands;
mod variables;

pub(crate) use cascade::Cascade;
pub(crate) use fonts::{Fonts, SizedFont};
pub(crate) use properties::{Painting, Style};
pub(crate) use selector::PseudoElement;
pub(crate) use sheet::style_texts;
