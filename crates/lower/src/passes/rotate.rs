//! Moves each loop's leading test to its end, and repeats it once before the loop. `ptxas` unrolls only loops of that
//! shape; without this a tiled matrix product is 50 times slower.

use crate::ir::{Statement, exits_to};

/// The most statements that are repeated.
const LONGEST_TEST: usize = 100;

pub(super) fn run(body: &mut [Statement]) {
    for statement in body {
        statement.bodies_mut().for_each(|inner| run(inner));
        let Statement::Loop { label, body: turn, .. } = statement else { continue };
        let label = *label;
        let is_construct = |statement: &Statement| statement.bodies().next().is_some();
        let Some(test) = turn.iter().take(LONGEST_TEST).position(is_construct) else { continue };
        let is_plain_test = matches!(&turn[test], Statement::If { then, otherwise, .. }
            if otherwise.is_empty() && !then.iter().any(is_construct));
        let has_barrier = turn[..test].iter().any(|statement| matches!(statement, Statement::Barrier { .. }));
        if is_plain_test && exits_to(&turn[test], label) && test + 1 < turn.len() && !has_barrier {
            let mut rotated = turn[..=test].to_vec();
            turn.rotate_left(test + 1);
            rotated.push(std::mem::replace(statement, Statement::Exit(label)));
            *statement = Statement::Block { label, body: rotated };
        }
    }
}
