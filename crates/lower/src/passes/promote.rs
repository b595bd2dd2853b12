//! Promotes local variables from memory to registers or constant tables. The front end puts every one in memory, but
//! few need to be there.

use rustc_hash::FxHashMap;

use crate::ir::{Builder, Class, Operand, Region, Register, Statement, visit, visit_mut};
use crate::kernel::Kernel;

/// Turns each variable that is only accessed at constant addresses into registers.
pub(super) fn to_registers(kernel: &mut Kernel, builder: &Builder) {
    let mut indexed = vec![false; kernel.local_sizes.len()];
    visit(&kernel.body, &mut |statement| {
        if let Some(access) = statement.access()
            && let Region::Local(local) = access.region
        {
            indexed[local] |= !access.terms.is_empty() || access.guard != Operand::TRUE;
        }
    });
    let mut registers: FxHashMap<(usize, u32), Register> = FxHashMap::default();
    replace(&mut kernel.body, &mut |statement| {
        let access = statement.access()?;
        let Region::Local(local) = access.region else { return None };
        let class = if access.width == 8 { Class::Bits64 } else { Class::Bits32 };
        let offsets = (access.offset..).step_by(access.width as usize);
        let slots = offsets.map(|offset| *registers.entry((local, offset)).or_insert_with(|| builder.register(class)));
        match statement {
            _ if indexed[local] => None,
            Statement::Load { results, .. } => {
                let copies =
                    results.iter().zip(slots).map(|(result, slot)| Some(Statement::copy((*result)?, slot.into())));
                Some(copies.flatten().collect())
            }
            Statement::Store { values, .. } => {
                Some(values.iter().zip(slots).map(|(value, slot)| Statement::copy(slot, *value)).collect())
            }
            _ => None,
        }
    });
    kernel.local_sizes.iter_mut().zip(indexed).filter(|(_, indexed)| !indexed).for_each(|(size, _)| *size = 0);
}

/// Turns each variable that is only ever given one set of constants into a table. Compilers copy a constant array to a
/// variable each time that it is indexed.
pub(super) fn to_tables(kernel: &mut Kernel) {
    let empty = |size: &u32| (*size > 0).then(|| vec![None; *size as usize]);
    let mut contents: Vec<Option<Vec<Option<u8>>>> = kernel.local_sizes.iter().map(empty).collect();
    visit(&kernel.body, &mut |statement| {
        if let Statement::Store { values, access } = statement
            && let Region::Local(local) = access.region
        {
            contents[local].take_if(|bytes| {
                let slots = bytes[access.offset as usize..].chunks_mut(access.width as usize);
                !(access.terms.is_empty() && values.iter().zip(slots).all(|(value, slot)| record(*value, slot)))
            });
        }
    });
    let mut tables = FxHashMap::default();
    for (local, bytes) in contents.into_iter().enumerate() {
        if let Some(bytes) = bytes {
            tables.insert(Region::Local(local), Region::Table(kernel.tables.len()));
            kernel.tables.push(bytes.into_iter().map(Option::unwrap_or_default).collect());
            kernel.local_sizes[local] = 0;
        }
    }
    replace(&mut kernel.body, &mut |statement| match statement {
        Statement::Store { access, .. } if tables.contains_key(&access.region) => Some(Vec::new()),
        _ => None,
    });
    visit_mut(&mut kernel.body, &mut |statement| {
        if let Some(access) = statement.access_mut() {
            access.region = *tables.get(&access.region).unwrap_or(&access.region);
        }
    });
}

/// Notes a stored value in its bytes. Returns whether it is a constant, and the only one stored there.
fn record(value: Operand, bytes: &mut [Option<u8>]) -> bool {
    let Operand::Constant(bits) = value else { return false };
    bytes.iter_mut().zip(bits.to_le_bytes()).all(|(byte, part)| *byte.get_or_insert(part) == part)
}

/// Replaces each statement for which `replacement` has other statements.
fn replace(body: &mut Vec<Statement>, replacement: &mut impl FnMut(&Statement) -> Option<Vec<Statement>>) {
    for mut statement in std::mem::take(body) {
        statement.bodies_mut().for_each(|inner| replace(inner, replacement));
        match replacement(&statement) {
            Some(statements) => body.extend(statements),
            None => body.push(statement),
        }
    }
}
