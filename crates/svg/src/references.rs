//! What an element brings into the picture from elsewhere, through its attributes, its `style` and the style sheets.

use std::collections::HashMap;

use simplecss::{AttributeOperator, DeclarationTokenizer, PseudoClass, Selector, StyleSheet};
use svgtypes::{FilterValue, FilterValueListParser, IRI, Paint};
use usvg::roxmltree::{Document, Node};

use super::xml::svg_name;

/// How often a reference puts its target into the picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repetition {
    /// Once, for the element that has the reference.
    Once,
    /// For each shape that inherits it, as a pattern or an end marker does.
    EachShape,
    /// For each vertex of each shape that inherits it.
    EachVertex,
}

/// What a reference brings in.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    /// The element with this id.
    Element(&'a str),
    /// A property's value of this many bytes, which is long enough that its copies count.
    Value(usize),
}

/// The length from which a property's value is a [`Target`].
const LONG_VALUE: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub target: Target<'a>,
    pub repetition: Repetition,
}

/// The elements of a document by id, and the rules of its style sheets that refer to any.
pub(super) struct References<'a> {
    targets: HashMap<&'a str, Vec<Node<'a, 'a>>>,
    rules: Vec<(Selector<'a>, Vec<Reference<'a>>)>,
}

/// Whether an element of this name is drawn only where a property refers to it.
pub(super) fn is_resource(name: &str) -> bool {
    matches!(name, "clipPath" | "mask" | "pattern" | "marker" | "filter")
}

/// All the CSS that applies to `document`.
pub(super) fn style_sheets(document: &Document, injected: Option<&str>) -> Vec<String> {
    let text = |style: Node| style.children().filter(Node::is_text).filter_map(|child| child.text()).collect();
    let own = document.descendants().filter(|node| node.has_tag_name("style")).map(text);
    injected.map(String::from).into_iter().chain(own).collect()
}

impl<'a> References<'a> {
    pub fn new(document: &'a Document, style_sheets: &'a [String]) -> Self {
        /// Most references are to gradients, and following them is worth its time only if one has this many stops.
        const MANY_STOPS: usize = 64;
        let is_gradient = |node| svg_name(node).is_some_and(|name| name.ends_with("Gradient"));
        let has_many_stops = |node: Node| node.children().filter(Node::is_element).count() >= MANY_STOPS;
        let gradients_count = document.descendants().any(|node| is_gradient(node) && has_many_stops(node));
        let mut targets = HashMap::<_, Vec<_>>::new();
        for node in document.descendants().filter(|&node| gradients_count || !is_gradient(node)) {
            if let Some(id) = node.attribute("id") {
                targets.entry(id).or_default().push(node);
            }
        }
        let mut rules = Vec::new();
        for rule in style_sheets.iter().flat_map(|text| StyleSheet::parse(text).rules) {
            let mut found = Vec::new();
            rule.declarations.iter().for_each(|property| of_property(property.name, property.value, &mut found));
            // Each element that a rule matches gets its own copy of the values.
            let lengths =
                rule.declarations.iter().map(|property| property.value.len()).filter(|&length| length >= LONG_VALUE);
            found.extend(
                lengths.map(|length| Reference { target: Target::Value(length), repetition: Repetition::Once }),
            );
            found.retain(|reference| !matches!(reference.target, Target::Element(id) if !targets.contains_key(id)));
            if !found.is_empty() {
                rules.push((rule.selector, found));
            }
        }
        Self { targets, rules }
    }

    /// The elements with this id. Files in the wild repeat ids, and usvg takes the first or the last by context.
    pub fn targets(&self, id: &str) -> &[Node<'a, 'a>] {
        self.targets.get(id).map_or(&[], Vec::as_slice)
    }

    /// The references in the properties of `node`, even those that the cascade overrides.
    pub fn in_properties(&self, node: Node<'a, 'a>) -> Vec<Reference<'a>> {
        let mut found = Vec::new();
        for attribute in node.attributes() {
            match (attribute.name(), attribute.value()) {
                ("style", style) if style.len() >= LONG_VALUE || style.contains("url(") => {
                    DeclarationTokenizer::from(style)
                        .for_each(|property| of_property(property.name, property.value, &mut found))
                }
                (name, value) => of_property(name, value, &mut found),
            }
        }
        for (_, references) in self.rules.iter().filter(|(selector, _)| selector.matches(&Styled(node))) {
            found.extend(references);
        }
        found
    }
}

/// The ids that the `href` attributes of `node` name.
pub(super) fn in_href<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = &'a str> {
    let links = node.attributes().filter(|attribute| attribute.name() == "href");
    links.filter_map(|link| Some(IRI::from_str(link.value()).ok()?.0))
}

fn of_property<'a>(name: &str, value: &'a str, found: &mut Vec<Reference<'a>>) {
    if value.len() >= LONG_VALUE && (name.starts_with("stroke") || name.starts_with("font")) {
        found.push(Reference { target: Target::Value(value.len()), repetition: Repetition::EachShape });
    }
    let repetition = match name {
        "clip-path" | "mask" | "filter" => Repetition::Once,
        "fill" | "stroke" | "marker-start" | "marker-end" => Repetition::EachShape,
        "marker" | "marker-mid" => Repetition::EachVertex,
        _ => return,
    };
    if !value.contains("url(") {
        return;
    }
    if name == "filter" {
        for function in FilterValueListParser::from(value).map_while(Result::ok) {
            if let FilterValue::Url(id) = function {
                found.push(Reference { target: Target::Element(id), repetition });
            }
        }
    } else if let Ok(Paint::FuncIRI(id, _)) = Paint::from_str(value) {
        found.push(Reference { target: Target::Element(id), repetition });
    }
}

/// An element as selectors see it.
struct Styled<'a>(Node<'a, 'a>);

impl simplecss::Element for Styled<'_> {
    fn parent_element(&self) -> Option<Self> {
        self.0.parent_element().map(Self)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.0.prev_sibling_element().map(Self)
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.0.tag_name().name() == name
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        self.0.attribute(name).is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass) -> bool {
        class == PseudoClass::FirstChild && self.0.prev_sibling_element().is_none()
    }
}
