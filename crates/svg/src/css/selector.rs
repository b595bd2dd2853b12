//! The glue between the `selectors` crate and this crate's elements.

use std::borrow::Borrow;
use std::cell::Cell;
use std::fmt;

use cssparser::{ParseError, ToCss};
use precomputed_hash::PrecomputedHash;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{ElementSelectorFlags, MatchingContext};
use selectors::parser::{self, Component, ParseRelative, SelectorParseErrorKind};
use selectors::{OpaqueElement, SelectorImpl};

use crate::dom::{Element, ElementId, SVG_NAMESPACE};
use crate::limits::MAX_SELECTOR_SIZE;
use crate::values::{Input, InputExt};

pub(super) type Selector = parser::Selector<Syntax>;
pub(super) type SelectorList = selectors::SelectorList<Syntax>;

/// Pseudo-classes for states that a still image is never in. In an image, browsers do not treat `<a>` as a link.
const STATES: &str = "active autofill checked default disabled enabled focus focus-visible focus-within fullscreen hover \
    in-range indeterminate invalid modal open optional out-of-range placeholder-shown popover-open read-write required \
    target user-invalid user-valid valid visited link any-link";

/// Reads the selectors of a rule, which may be nested in one whose selectors are `parent`.
pub(super) fn parse_selectors(
    input: &mut Input,
    namespaces: &[(Atom, Atom)],
    parent: Option<&SelectorList>,
) -> Option<SelectorList> {
    let relative = if parent.is_some() { ParseRelative::ForNesting } else { ParseRelative::No };
    let list = SelectorList::parse(&Parser { namespaces }, input, relative).ok()?;
    Some(parent.map_or_else(|| list.clone(), |parent| list.replace_parent_selector(parent)))
}

/// The number of parts in `selector` and the selectors inside it. Counting stops soon after [`MAX_SELECTOR_SIZE`].
pub(super) fn size(selector: &Selector) -> usize {
    fn count(selector: &Selector, total: &mut usize) {
        *total += selector.len();
        for component in selector.iter_raw_match_order() {
            match component {
                _ if *total > MAX_SELECTOR_SIZE => return,
                Component::Is(list) | Component::Where(list) | Component::Negation(list) => {
                    list.slice().iter().for_each(|inner| count(inner, total));
                }
                Component::NthOf(nth) => nth.selectors().iter().for_each(|inner| count(inner, total)),
                Component::Has(list) => list.iter().for_each(|inner| count(&inner.selector, total)),
                _ => {}
            }
        }
    }
    let mut total = 0;
    count(selector, &mut total);
    total
}

#[derive(Clone, Debug)]
pub(super) struct Syntax;

impl SelectorImpl for Syntax {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Atom;
    type Identifier = Atom;
    type LocalName = Atom;
    type NamespaceUrl = Atom;
    type NamespacePrefix = Atom;
    type BorrowedNamespaceUrl = str;
    type BorrowedLocalName = str;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = PseudoElement;
}

/// A name or a value in a selector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Atom(pub Box<str>);

impl From<&str> for Atom {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Borrow<str> for Atom {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Atom {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PrecomputedHash for Atom {
    /// Only Bloom filters use this, and the index in `matching` takes their place.
    fn precomputed_hash(&self) -> u32 {
        self.0.len() as u32
    }
}

impl ToCss for Atom {
    fn to_css<W: fmt::Write>(&self, output: &mut W) -> fmt::Result {
        cssparser::serialize_identifier(&self.0, output)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PseudoClass {
    Language(Atom),
    /// One of the [`STATES`].
    State,
}

impl parser::NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        *self == Self::State
    }
}

impl ToCss for PseudoClass {
    fn to_css<W: fmt::Write>(&self, output: &mut W) -> fmt::Result {
        match self {
            Self::Language(language) => write!(output, ":lang({})", language.0),
            Self::State => output.write_str(":hover"),
        }
    }
}

/// Pseudo-elements exist only in HTML.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PseudoElement {
    Before,
    After,
    /// One that styles a part of an element's text, such as `::first-letter`. These are not drawn.
    Part,
    /// One that a still image never has, such as `::selection`.
    Absent,
}

impl parser::PseudoElement for PseudoElement {
    fn accepts_state_pseudo_classes(&self) -> bool {
        true
    }
}

impl ToCss for PseudoElement {
    fn to_css<W: fmt::Write>(&self, output: &mut W) -> fmt::Result {
        output.write_str(match self {
            Self::Before => "::before",
            Self::After => "::after",
            Self::Part => "::first-line",
            Self::Absent => "::selection",
        })
    }
}

struct Parser<'a> {
    /// Prefixes and their namespaces. The default namespace has an empty prefix.
    namespaces: &'a [(Atom, Atom)],
}

type Parsed<T> = Result<T, ParseError<SelectorParseErrorKind>>;

impl<'i> selectors::Parser<'i> for Parser<'_> {
    type Impl = Syntax;
    type Error = SelectorParseErrorKind;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_parent_selector(&self) -> bool {
        true
    }

    fn parse_host(&self) -> bool {
        true
    }

    fn parse_non_ts_pseudo_class(&self, name: &str) -> Parsed<PseudoClass> {
        let is_known = STATES.split(' ').any(|known| known.eq_ignore_ascii_case(name));
        is_known.then_some(PseudoClass::State).ok_or(ParseError::unexpected_token())
    }

    fn parse_non_ts_functional_pseudo_class(&self, name: &str, input: &mut Input<'i>, _: bool) -> Parsed<PseudoClass> {
        let language = input.identifier().filter(|_| name.eq_ignore_ascii_case("lang"));
        language.map(|language| PseudoClass::Language((*language).into())).ok_or(ParseError::unexpected_token())
    }

    fn parse_pseudo_element(&self, name: &str) -> Parsed<PseudoElement> {
        Ok(cssparser::match_ignore_ascii_case! { name,
            "before" => PseudoElement::Before,
            "after" => PseudoElement::After,
            "first-line" | "first-letter" | "marker" => PseudoElement::Part,
            "selection" | "placeholder" | "backdrop" | "file-selector-button" => PseudoElement::Absent,
            _ => name.starts_with("-webkit-").then_some(PseudoElement::Absent).ok_or(ParseError::unexpected_token())?,
        })
    }

    fn default_namespace(&self) -> Option<Atom> {
        self.namespace_for_prefix(&Atom::default())
    }

    fn namespace_for_prefix(&self, prefix: &Atom) -> Option<Atom> {
        self.namespaces.iter().rfind(|(known, _)| known == prefix).map(|(_, namespace)| namespace.clone())
    }
}

/// An element as selectors see it. Each question about it takes steps, and once there are none left nothing is found.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subject<'a> {
    pub element: Element<'a>,
    /// The root of the tree that selectors can see: the document's, or the element that a `<use>` copies.
    pub tree_root: ElementId,
    pub steps_left: &'a Cell<u64>,
}

impl<'a> Subject<'a> {
    /// The element, unless the steps have run out.
    fn step(&self, steps: usize) -> Option<Element<'a>> {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps as u64));
        (self.steps_left.get() > 0).then_some(self.element)
    }

    fn move_to(&self, relative: fn(Element<'a>) -> Option<Element<'a>>) -> Option<Self> {
        Some(Self { element: relative(self.step(1)?)?, ..*self })
    }

    /// Moves to the parent or a sibling, which the root of the tree does not have.
    fn move_outside(&self, relative: fn(Element<'a>) -> Option<Element<'a>>) -> Option<Self> {
        self.move_to(relative).filter(|_| self.element.id != self.tree_root)
    }

    /// Whether some attribute has this name, a namespace that is `in_namespace`, and a value that `matches`.
    fn has_attribute(&self, name: &str, in_namespace: impl Fn(&str) -> bool, matches: impl Fn(&str) -> bool) -> bool {
        const BYTES_A_STEP: usize = 8;
        let mut attributes = self.element.node().attributes();
        self.step(1 + attributes.len() / 2).is_some()
            && attributes.any(|found| {
                found.name() == name
                    && in_namespace(found.namespace().unwrap_or_default())
                    && self.step(found.value().len() / BYTES_A_STEP).is_some()
                    && matches(found.value())
            })
    }
}

impl selectors::Element for Subject<'_> {
    type Impl = Syntax;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.element.record())
    }

    fn parent_element(&self) -> Option<Self> {
        self.move_outside(Element::parent)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.move_outside(Element::previous_sibling)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.move_outside(Element::next_sibling)
    }

    fn first_element_child(&self) -> Option<Self> {
        self.move_to(Element::first_child)
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.step(1).is_some_and(|element| element.name() == name)
    }

    fn has_namespace(&self, namespace: &str) -> bool {
        self.step(1).is_some_and(|element| element.node().tag_name().namespace().unwrap_or(SVG_NAMESPACE) == namespace)
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.element.node().tag_name() == other.element.node().tag_name()
    }

    fn attr_matches(
        &self,
        namespace: &NamespaceConstraint<&Atom>,
        name: &Atom,
        operation: &AttrSelectorOperation<&Atom>,
    ) -> bool {
        let in_namespace = |found: &str| match namespace {
            NamespaceConstraint::Any => true,
            NamespaceConstraint::Specific(wanted) => *wanted.0 == *found,
        };
        self.has_attribute(&name.0, in_namespace, |value| operation.eval_str(value))
    }

    fn has_id(&self, id: &Atom, _: CaseSensitivity) -> bool {
        self.has_attribute("id", str::is_empty, |value| *value == *id.0)
    }

    fn has_class(&self, class: &Atom, _: CaseSensitivity) -> bool {
        self.has_attribute("class", str::is_empty, |value| {
            value.split_ascii_whitespace().any(|found| *found == *class.0)
        })
    }

    fn match_non_ts_pseudo_class(&self, class: &PseudoClass, _: &mut MatchingContext<Syntax>) -> bool {
        match class {
            PseudoClass::State => false,
            PseudoClass::Language(wanted) => std::iter::successors(Some(*self), |inner| inner.move_to(Element::parent))
                .find_map(|subject| subject.element.language())
                .is_some_and(|language| crate::dom::is_within_language(language, &wanted.0)),
        }
    }

    fn is_link(&self) -> bool {
        false
    }

    fn is_empty(&self) -> bool {
        self.element.content().next().is_none()
    }

    fn is_root(&self) -> bool {
        self.element.id == 0
    }

    // The rest is about HTML documents, shadow trees and pseudo-elements, of which an SVG file has none.

    fn match_pseudo_element(&self, _: &PseudoElement, _: &mut MatchingContext<Syntax>) -> bool {
        false
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn is_html_element_in_html_document(&self) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &Atom) -> bool {
        false
    }

    fn imported_part(&self, _: &Atom) -> Option<Atom> {
        None
    }

    fn is_part(&self, _: &Atom) -> bool {
        false
    }

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
