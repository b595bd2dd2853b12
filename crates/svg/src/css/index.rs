//! An index that narrows down the elements which a selector may match.
//!
//! Trying every rule on every element is quadratic. So each selector is taken apart into keys that some element near its
//! subject must have, such as a class on an ancestor. One pass over the document lists the elements that have each key, and
//! a selector is then tried only around the elements of its rarest key.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;
use selectors::attr::{AttrSelectorOperator, ParsedCaseSensitivity};
use selectors::parser::{AnPlusB, Combinator, Component, NthSelectorData, NthType};

use super::selector::Selector;
use crate::LimitError;
use crate::dom::{Dom, Element, ElementId};
use crate::error::Result;
use crate::limits::cost;
use crate::session::Session;

/// Something that an element has, and that can be looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Name(&'a str),
    Attribute(&'a str),
    /// An attribute whose value is this, or has this word in it. Ids and classes are of this kind.
    Word(&'a str, &'a str),
    Prefix(&'a str, &'a str),
    Suffix(&'a str, &'a str),
    Substring(&'a str, &'a str),
    /// Its place among its parent's children, from 1.
    Child(i32),
    /// Its place among its parent's children of the same name, from 1.
    OfType(i32),
}

/// Something that must be there for a selector to match.
enum Need<'a> {
    Key(Key<'a>),
    /// An element that matches one of these, as in `:is(a, b)`.
    OneOf(&'a [Selector]),
}

/// Where the subject of a selector lies from the element that has a key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    Same,
    NextSibling,
    /// A later sibling, or inside one.
    Later,
    Inside,
    Parent,
    Ancestor,
}

impl Relation {
    /// The elements that have this relation to `element`. Of its ancestors, only the nearest is given.
    fn range(self, element: Element) -> Range<ElementId> {
        let only = |element: Option<Element>| element.map_or(0..0, |element| element.id..element.id + 1);
        match self {
            Self::Same => only(Some(element)),
            Self::NextSibling => only(element.next_sibling()),
            Self::Later => element.end()..element.parent().unwrap_or(element).end(),
            Self::Inside => element.id + 1..element.end(),
            Self::Parent | Self::Ancestor => only(element.parent()),
        }
    }
}

/// The elements that have a key, in document order.
#[derive(Default)]
struct Holders {
    elements: Vec<ElementId>,
    /// How many elements lie inside them, and after them within their parents.
    inside: usize,
    later: usize,
}

impl Holders {
    fn candidates(&self, relation: Relation) -> usize {
        const USUAL_DEPTH: usize = 4;
        match relation {
            Relation::Same | Relation::NextSibling | Relation::Parent => self.elements.len(),
            Relation::Ancestor => USUAL_DEPTH * self.elements.len(),
            Relation::Inside => self.inside,
            Relation::Later => self.later,
        }
    }
}

/// Visits all that must be there for `selector` to match, with where its subject lies from each.
fn visit_needs<'a>(selector: &'a Selector, mut relation: Relation, visit: &mut dyn FnMut(Need<'a>, Relation)) {
    use AttrSelectorOperator::{Equal, Includes, Prefix, Suffix};
    for component in selector.iter_raw_match_order() {
        let key = match component {
            Component::Combinator(combinator) => {
                relation = match (combinator, relation) {
                    (Combinator::PseudoElement, _) => relation,
                    (Combinator::Child | Combinator::Descendant, _) => Relation::Inside,
                    (Combinator::NextSibling, Relation::Same) => Relation::NextSibling,
                    (Combinator::NextSibling | Combinator::LaterSibling, _) => Relation::Later,
                    _ => return,
                };
                continue;
            }
            Component::Is(list) | Component::Where(list) => {
                visit(Need::OneOf(list.slice()), relation);
                continue;
            }
            Component::Has(list) if relation == Relation::Same && list.len() == 1 => {
                // In `:has(> x)` the subject is the parent of an element that matches `x`, and in `:has(x)` an ancestor.
                let inner = &list[0].selector;
                let combinators: Vec<_> = inner.iter_raw_match_order().filter_map(Component::as_combinator).collect();
                let outward = match combinators[..] {
                    [Combinator::Child] => Relation::Parent,
                    [.., Combinator::Child | Combinator::Descendant] => Relation::Ancestor,
                    _ => continue,
                };
                visit_needs(inner, relation, &mut |need, at| {
                    if at == Relation::Same && matches!(need, Need::Key(_)) {
                        visit(need, outward);
                    }
                });
                continue;
            }
            Component::LocalName(name) => Key::Name(&name.name.0),
            Component::ID(id) => Key::Word("id", &id.0),
            Component::Class(class) => Key::Word("class", &class.0),
            Component::AttributeInNoNamespaceExists { local_name, .. } => Key::Attribute(&local_name.0),
            Component::AttributeInNoNamespace { local_name, operator, value, case_sensitivity } => match operator {
                _ if *case_sensitivity == ParsedCaseSensitivity::AsciiCaseInsensitive => Key::Attribute(&local_name.0),
                Equal | Includes => Key::Word(&local_name.0, &value.0),
                Prefix | AttrSelectorOperator::DashMatch => Key::Prefix(&local_name.0, &value.0),
                Suffix => Key::Suffix(&local_name.0, &value.0),
                AttrSelectorOperator::Substring => Key::Substring(&local_name.0, &value.0),
            },
            Component::Nth(NthSelectorData { ty: NthType::Child, an_plus_b: AnPlusB(0, place), .. }) => {
                Key::Child(*place)
            }
            Component::Nth(NthSelectorData { ty: NthType::OfType, an_plus_b: AnPlusB(0, place), .. }) => {
                Key::OfType(*place)
            }
            _ => continue,
        };
        visit(Need::Key(key), relation);
    }
}

#[derive(Default)]
pub(super) struct Index<'a> {
    holders: HashMap<Key<'a>, Holders>,
    /// The attributes that any key names, each with the lengths of the prefixes and suffixes that are asked of it.
    attributes: HashMap<&'a str, Vec<usize>>,
    /// The substrings that are asked of each attribute.
    substrings: HashMap<&'a str, Vec<&'a str>>,
    wants_places: bool,
}

impl<'a> Index<'a> {
    /// Makes [`Index::fill`] list the elements that have the keys of `selector`.
    pub fn want_keys(&mut self, selector: &'a Selector) {
        visit_needs(selector, Relation::Same, &mut |need, _| match need {
            Need::Key(key) => self.want(key),
            Need::OneOf(list) => list.iter().for_each(|inner| self.want_keys(inner)),
        });
    }

    fn want(&mut self, key: Key<'a>) {
        if self.holders.insert(key, Holders::default()).is_some() {
            return;
        }
        match key {
            Key::Substring(name, part) => {
                self.attributes.entry(name).or_default();
                self.substrings.entry(name).or_default().push(part);
            }
            Key::Name(_) => {}
            Key::Child(_) | Key::OfType(_) => self.wants_places = true,
            Key::Attribute(name) | Key::Word(name, _) => _ = self.attributes.entry(name).or_default(),
            Key::Prefix(name, part) | Key::Suffix(name, part) => {
                let lengths = self.attributes.entry(name).or_default();
                if let Err(place) = lengths.binary_search(&part.len()) {
                    lengths.insert(place, part.len());
                }
            }
        }
    }

    pub fn fill(&mut self, dom: &'a Dom<'a>, session: &Session) -> Result {
        /// About what an automaton takes for each byte of its patterns.
        const AUTOMATON_BYTES: u64 = 64;
        let mut searchers = HashMap::default();
        for (&name, parts) in &self.substrings {
            session.charge(parts.iter().map(|part| AUTOMATON_BYTES * part.len() as u64).sum())?;
            let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(parts);
            searchers.insert(
                name,
                (parts, searcher.map_err(|_| LimitError::Expansion(session.options.limits.expansion_bytes))?),
            );
        }
        // How many children each parent has had so far, of each name and in all.
        let mut children = HashMap::<_, i32>::default();
        for element in dom.elements() {
            let mut add = |key| {
                if let Some(holders) =
                    self.holders.get_mut(&key).filter(|found| found.elements.last() != Some(&element.id))
                {
                    holders.elements.push(element.id);
                    holders.inside += Relation::Inside.range(element).len();
                    holders.later += Relation::Later.range(element).len();
                }
            };
            add(Key::Name(element.name()));
            if self.wants_places {
                let mut count = |name| {
                    let count = children.entry((element.parent().map(|parent| parent.id), name)).or_default();
                    *count += 1;
                    *count
                };
                add(Key::Child(count(None)));
                add(Key::OfType(count(Some((element.node().tag_name().namespace(), element.name())))));
            }
            for attribute in element.node().attributes() {
                let (name, value) = (attribute.name(), attribute.value());
                let Some(lengths) = self.attributes.get(name) else { continue };
                add(Key::Attribute(name));
                add(Key::Word(name, value));
                if value.contains(|character: char| character.is_ascii_whitespace()) {
                    value.split_ascii_whitespace().for_each(|word| add(Key::Word(name, word)));
                }
                if let Some((parts, searcher)) = searchers.get(name) {
                    for found in searcher.find_overlapping_iter(value) {
                        session.charge(cost::STEP + found.len() as u64 / 8)?;
                        add(Key::Substring(name, parts[found.pattern().as_usize()]));
                    }
                }
                for &length in lengths.iter().take_while(|&&length| length <= value.len()) {
                    session.charge(cost::STEP + length as u64 / 8)?;
                    value.get(..length).into_iter().for_each(|part| add(Key::Prefix(name, part)));
                    value.get(value.len() - length..).into_iter().for_each(|part| add(Key::Suffix(name, part)));
                }
            }
        }
        Ok(())
    }

    /// The fewest places around which the subjects of `selector` all lie, if it has any key.
    fn narrowest(&self, selector: &'a Selector, relation: Relation) -> Option<Vec<(&Holders, Relation)>> {
        let count = |places: &[(&Holders, Relation)]| -> usize {
            places.iter().map(|(holders, relation)| holders.candidates(*relation)).sum()
        };
        let mut best: Option<Vec<_>> = None;
        visit_needs(selector, relation, &mut |need, relation| {
            let places = match need {
                Need::Key(key) => Some(vec![(&self.holders[&key], relation)]),
                Need::OneOf(list) => {
                    let each = list.iter().map(|inner| self.narrowest(inner, relation));
                    each.collect::<Option<Vec<_>>>().map(|each| each.concat())
                }
            };
            best = best.take().into_iter().chain(places).min_by_key(|places| count(places));
        });
        best
    }

    /// The elements that `selector` may match, each once.
    pub fn candidates(&self, selector: &'a Selector, dom: &'a Dom<'a>) -> impl Iterator<Item = ElementId> + use<> {
        let mut ranges: Vec<Range<ElementId>> = Vec::new();
        let places = self.narrowest(selector, Relation::Same);
        for &(holders, relation) in places.iter().flatten().filter(|(holders, at)| holders.candidates(*at) > 0) {
            // Holders come in document order, so the ancestors that hold the one before have been listed already.
            let mut previous = None;
            for element in holders.elements.iter().map(|&id| dom.get(id)) {
                if relation == Relation::Ancestor {
                    let ancestors = std::iter::successors(element.parent(), |inner| inner.parent());
                    let new = ancestors.take_while(|outer| previous.is_none_or(|previous| outer.id >= previous));
                    ranges.extend(new.map(|outer| outer.id..outer.id + 1));
                    previous = Some(element.id);
                } else {
                    ranges.push(relation.range(element));
                }
            }
        }
        ranges.extend(places.is_none().then_some(0..dom.len() as ElementId));
        ranges.sort_by_key(|range| range.start);
        let mut covered = 0;
        ranges.into_iter().flat_map(move |range| {
            let start = range.start.max(covered);
            covered = covered.max(range.end);
            start..range.end
        })
    }
}
