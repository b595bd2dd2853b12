//! Finding the rules that match each element.
//!
//! Trying every rule on every element is quadratic. So each selector is taken apart into keys that some element near its
//! subject must have, such as a class on an ancestor. One pass over the document lists the elements that have each key, and
//! a selector is then tried only around the elements of its rarest key.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use selectors::attr::{AttrSelectorOperator, ParsedCaseSensitivity};
use selectors::matching::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
    matches_selector,
};
use selectors::parser::{AnPlusB, Combinator, Component, NthSelectorData, NthType};

use super::selector::{Selector, Subject};
use super::sheet::Rule;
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
    /// Its place among its parent's children, from 1.
    Child(i32),
    /// Its place among its parent's children of the same name, from 1.
    OfType(i32),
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
}

impl Relation {
    /// The elements that have this relation to `element`.
    fn range(self, element: Element) -> Range<ElementId> {
        let only = |element: Option<Element>| element.map_or(0..0, |element| element.id..element.id + 1);
        match self {
            Self::Same => only(Some(element)),
            Self::NextSibling => only(element.next_sibling()),
            Self::Later => element.end()..element.parent().unwrap_or(element).end(),
            Self::Inside => element.id + 1..element.end(),
            Self::Parent => only(element.parent()),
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
        match relation {
            Relation::Same | Relation::NextSibling | Relation::Parent => self.elements.len(),
            Relation::Inside => self.inside,
            Relation::Later => self.later,
        }
    }
}

/// For each element, the rules that match it, from the weakest to the strongest.
#[derive(Default)]
pub(super) struct Matches {
    /// Where the rules of each element end. This is empty if there are no rules.
    ends: Vec<u32>,
    rules: Vec<u32>,
}

impl Matches {
    /// `rules` are in order from the weakest to the strongest. A rule for a pseudo-element is listed for the element that
    /// would have it.
    pub fn new<'a>(dom: &'a Dom<'a>, rules: &'a [Rule], session: &Session) -> Result<Self> {
        match rules.iter().map(|rule| rule.size).max() {
            None => Ok(Self::default()),
            Some(size) => with_stack_for(size, || Self::find(dom, rules, session)),
        }
    }

    fn find<'a>(dom: &'a Dom<'a>, rules: &'a [Rule], session: &Session) -> Result<Self> {
        let mut index = Index::default();
        rules.iter().for_each(|rule| visit_keys(&rule.selector, Relation::Same, &mut |key, _| index.want(key)));
        index.fill(dom, session)?;

        let mut caches = SelectorCaches::default();
        let mut pairs: Vec<(ElementId, u32)> = Vec::new();
        for (rule_index, rule) in (0..).zip(rules) {
            for id in index.candidates(&rule.selector, dom) {
                pairs.extend(is_match(rule, dom.get(id), 0, &mut caches, session)?.then_some((id, rule_index)));
            }
        }

        // A counting sort by element keeps each element's rules in order.
        let mut ends = vec![0; dom.len()];
        pairs.iter().for_each(|&(id, _)| ends[id as usize] += 1);
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut sorted = vec![0; pairs.len()];
        for (id, rule) in pairs {
            sorted[ends[id as usize] as usize] = rule;
            ends[id as usize] += 1;
        }
        Ok(Self { ends, rules: sorted })
    }

    #[inline]
    pub fn of(&self, element: ElementId) -> &[u32] {
        let Some(&end) = self.ends.get(element as usize) else { return &[] };
        let start = element.checked_sub(1).map_or(0, |previous| self.ends[previous as usize]);
        &self.rules[start as usize..end as usize]
    }
}

/// Those of the `matched` rules of `element` that also match its copy under a `<use>` of `tree_root`. A selector sees
/// nothing outside that copy, so `svg > defs > rect` does not match there.
pub(super) fn matches_in_copy(
    rules: &[Rule],
    matched: &[u32],
    element: Element,
    tree_root: ElementId,
    session: &Session,
) -> Result<Rc<[u32]>> {
    let mut caches = SelectorCaches::default();
    let still_matches = |&index: &u32| {
        let rule = &rules[index as usize];
        let matches = with_stack_for(rule.size, || is_match(rule, element, tree_root, &mut caches, session));
        matches.map(|matches| matches.then_some(index)).transpose()
    };
    matched.iter().filter_map(still_matches).collect()
}

/// Matching recurses for each part of a selector, so a large one gets a stack that is sure to do.
fn with_stack_for<T>(selector_size: usize, work: impl FnOnce() -> T) -> T {
    const SMALL_SELECTOR: usize = 64;
    const STACK_BYTES: usize = 16 << 20;
    if selector_size <= SMALL_SELECTOR { work() } else { stacker::grow(STACK_BYTES, work) }
}

#[inline]
fn is_match(
    rule: &Rule,
    element: Element,
    tree_root: ElementId,
    caches: &mut SelectorCaches,
    session: &Session,
) -> Result<bool> {
    let is_pseudo = rule.selector.has_pseudo_element();
    let mut context = MatchingContext::new(
        if is_pseudo { MatchingMode::ForStatelessPseudoElement } else { MatchingMode::Normal },
        None,
        caches,
        QuirksMode::NoQuirks,
        NeedsSelectorFlags::No,
        MatchingForInvalidation::No,
    );
    let allowed = session.remaining() / cost::STEP + 1;
    let steps_left = Cell::new(allowed);
    let subject = Subject { element, tree_root, steps_left: &steps_left };
    let matches = matches_selector(&rule.selector, 0, None, subject, &mut context);
    // A match is stored twice, in a pair and in the result.
    let stored_bytes = if matches { 3 * size_of::<u32>() as u64 } else { 0 };
    session.charge(stored_bytes + cost::STEP * (allowed - steps_left.get() + 1 + rule.size as u64 / 4))?;
    Ok(matches)
}

/// Visits keys of which each must be there for `selector` to match, with where its subject lies from each.
fn visit_keys<'a>(selector: &'a Selector, mut relation: Relation, visit: &mut dyn FnMut(Key<'a>, Relation)) {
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
            Component::Is(list) | Component::Where(list) if list.len() == 1 => {
                visit_keys(&list.slice()[0], relation, visit);
                continue;
            }
            Component::Has(list) if relation == Relation::Same && list.len() == 1 => {
                // In `:has(> x)`, the subject is the parent of an element that matches `x`.
                let inner = &list[0].selector;
                if inner.iter_raw_match_order().filter_map(Component::as_combinator).eq([Combinator::Child]) {
                    visit_keys(inner, relation, &mut |key, at| {
                        if at == Relation::Same {
                            visit(key, Relation::Parent);
                        }
                    });
                }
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
                AttrSelectorOperator::Substring => Key::Attribute(&local_name.0),
            },
            Component::Nth(NthSelectorData { ty: NthType::Child, an_plus_b: AnPlusB(0, place), .. }) => {
                Key::Child(*place)
            }
            Component::Nth(NthSelectorData { ty: NthType::OfType, an_plus_b: AnPlusB(0, place), .. }) => {
                Key::OfType(*place)
            }
            _ => continue,
        };
        visit(key, relation);
    }
}

#[derive(Default)]
struct Index<'a> {
    holders: HashMap<Key<'a>, Holders>,
    /// The attributes that any key names, each with the lengths of the prefixes and suffixes that are asked of it.
    attributes: HashMap<&'a str, Vec<usize>>,
    wants_places: bool,
}

impl<'a> Index<'a> {
    fn want(&mut self, key: Key<'a>) {
        self.holders.entry(key).or_default();
        match key {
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

    fn fill(&mut self, dom: &'a Dom<'a>, session: &Session) -> Result {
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
                for &length in lengths.iter().take_while(|&&length| length <= value.len()) {
                    session.charge(cost::STEP + length as u64 / 8)?;
                    value.get(..length).into_iter().for_each(|part| add(Key::Prefix(name, part)));
                    value.get(value.len() - length..).into_iter().for_each(|part| add(Key::Suffix(name, part)));
                }
            }
        }
        Ok(())
    }

    /// The elements that `selector` may match, each once.
    fn candidates<'s>(&'s self, selector: &'a Selector, dom: &'a Dom<'a>) -> impl Iterator<Item = ElementId> + 's {
        let mut rarest: Option<(&Holders, Relation)> = None;
        let mut fewest = dom.len();
        visit_keys(selector, Relation::Same, &mut |key, relation| {
            let holders = &self.holders[&key];
            if holders.candidates(relation) < fewest {
                fewest = holders.candidates(relation);
                rarest = Some((holders, relation));
            }
        });
        let mut ranges: Vec<Range<ElementId>> = match rarest {
            Some(_) if fewest == 0 => Vec::new(),
            Some((holders, relation)) => holders.elements.iter().map(|&id| relation.range(dom.get(id))).collect(),
            None => std::iter::once(0..dom.len() as ElementId).collect(),
        };
        ranges.sort_by_key(|range| range.start);
        let mut covered = 0;
        ranges.into_iter().flat_map(move |range| {
            let start = range.start.max(covered);
            covered = covered.max(range.end);
            start..range.end
        })
    }
}
