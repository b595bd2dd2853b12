//! The names by which arguments find their parameters.

use std::collections::HashMap;

use drypoint_spirv::SpecConstant;

use super::{Parameter, Place};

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
