//! Finding the rules that match each element.

use std::cell::Cell;
use std::rc::Rc;

use selectors::matching::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
    matches_selector,
};

use super::index::Index;
use super::selector::Subject;
use super::sheet::Rule;
use crate::dom::{Dom, Element, ElementId};
use crate::error::Result;
use crate::limits::cost;
use crate::session::Session;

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
        rules.iter().for_each(|rule| index.want_keys(&rule.selector));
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
