//! The names by which arguments find their parameters.

use std::collections::HashMap;

use drypoint_spirv::SpecConstant;

use super::{Interface, Parameter, Place, WIDTH_UNIFORM};
use crate::{Fault, Result};

/// Every meaning of each name.
pub(super) fn index(parameters: &[Parameter]) -> HashMap<String, Vec<Place>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let mut add = |name, field| {
            let (meanings, place) = (names.entry(name).or_default(), Place { parameter: index, field });
            meanings.extend((!meanings.contains(&place)).then_some(place));
        };
        let address = parameter.address.filter(|_| !parameter.is_implicit());
        let numbers = address.into_iter().flat_map(|(set, binding)| [binding.to_string(), format!("{set}.{binding}")]);
        let mut wholes: Vec<_> =
            parameter.names.iter().cloned().chain(numbers).map(|name| name + &parameter.subscript()).collect();
        wholes
            .extend(parameter.fields.iter().all(|field| field.name != parameter.name).then(|| parameter.name.clone()));
        wholes.iter().for_each(|name| add(name.clone(), None));
        for (at, field) in parameter.fields.iter().enumerate() {
            // A buffer's only member is named by the buffer's own number, which leaves `#0` to the block of values.
            if parameter.takes_values() || parameter.fields.len() > 1 || !field.name.starts_with('#') {
                add(field.name.clone(), Some(at));
            }
            wholes.iter().for_each(|owner| add(format!("{owner}.{}", field.name), Some(at)));
        }
    }
    names
}

/// The specialisation constant with this name or `constant_id`.
pub(super) fn constant<'c>(constants: &'c [SpecConstant], name: &str) -> Option<&'c SpecConstant> {
    let is_it = |constant: &&SpecConstant| constant.name == name || name.parse() == Ok(constant.spec_id);
    constants.iter().find(is_it).filter(|_| !name.is_empty())
}

pub(super) fn of_constants(constants: &[SpecConstant]) -> impl Iterator<Item = String> {
    constants.iter().map(|it| if it.name.is_empty() { it.spec_id.to_string() } else { it.name.clone() })
}

impl Interface {
    /// Whether a name stands for any parameter or member.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// What a name stands for. What the kernel uses comes before what it does not, and a whole before a member.
    pub(crate) fn resolve(&self, name: &str) -> Result<Place> {
        let Some(meanings) = self.names.get(name) else { return Err(self.unknown(name).of(name)) };
        self.only_meaning(meanings).ok_or_else(|| {
            Fault::Ambiguous { candidates: meanings.iter().map(|&place| self.name_of(place)).collect() }.of(name)
        })
    }

    fn only_meaning(&self, meanings: &[Place]) -> Option<Place> {
        let rank = |place: &&Place| (!self.parameters[place.parameter].used, place.field.is_some());
        let best = meanings.iter().min_by_key(rank)?;
        let is_rival =
            |place: &Place| rank(&place) == rank(&best) && self.aliases(best.parameter).all(|it| it != place.parameter);
        (!meanings.iter().any(is_rival)).then_some(*best)
    }

    /// The plainest name that stands for a place and for no other, which is what a message should call it.
    pub(crate) fn name_of(&self, place: Place) -> String {
        let parameter = &self.parameters[place.parameter];
        let Some(field) = place.field.map(|field| &parameter.fields[field].name) else { return parameter.name.clone() };
        if parameter.fields.len() == 1 && field.starts_with('#') {
            return parameter.name.clone();
        }
        let owners = [&parameter.name].into_iter().chain(&parameter.names);
        let mut candidates = [field.clone()].into_iter().chain(owners.map(|owner| format!("{owner}.{field}")));
        let is_its =
            |name: &String| self.names.get(name).and_then(|meanings| self.only_meaning(meanings)) == Some(place);
        candidates.find(is_its).unwrap_or_else(|| field.clone())
    }

    /// Why a name that it does not have is no argument.
    pub(crate) fn unknown(&self, name: &str) -> Fault {
        if self.constant(name).is_some() {
            return Fault::wrong_type("it as a specialisation constant, before it is built", "an argument");
        }
        let known = self.parameters.iter().enumerate().flat_map(|(index, parameter)| match parameter.fields.len() {
            count if count > 1 || parameter.takes_values() => {
                (0..count).map(|field| self.name_of(Place { parameter: index, field: Some(field) })).collect()
            }
            _ => vec![parameter.name.clone()],
        });
        Fault::Unknown {
            known: known.filter(|name| name != WIDTH_UNIFORM).chain(of_constants(&self.constants)).collect(),
        }
    }
}
