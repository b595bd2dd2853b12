//! Optimises the front end's output into the IR that is printed or run.

mod algebra;
mod dead_code;
mod facts;
mod masks;
mod promote;
mod returns;
mod rotate;
mod simplify;

use crate::Error;
use crate::ir::Builder;
use crate::kernel::Kernel;
use simplify::Loops;

pub(crate) fn run(kernel: &mut Kernel, builder: &Builder) -> Result<(), Error> {
    let tidy = |kernel: &mut Kernel, loops| {
        simplify::run(kernel, builder, loops);
        dead_code::run(kernel)
    };
    // The first round removes the copies that would eat the unroller's budget. Unrolling then makes array indices
    // constant, which lets those arrays become registers.
    for loops in [Loops::Keep, Loops::Unroll, Loops::Keep] {
        promote::to_registers(kernel, builder);
        tidy(kernel, loops)?;
    }
    promote::to_tables(kernel);
    let lanes_retire = returns::run(kernel);
    if masks::run(kernel, builder, lanes_retire) {
        tidy(kernel, Loops::Keep)?;
    }
    rotate::run(&mut kernel.body);
    Ok(())
}
