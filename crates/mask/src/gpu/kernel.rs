//! The kernel that places masks. `kernels.br` holds it, compiled; `cargo xtask kernels` makes that again after a change.

use drypoint_device::Program;
use drypoint_device::built_in::{Archive, Recipe};

static ARCHIVE: Archive = Archive::new(include_bytes!("kernels.br"));

fn place() -> Recipe {
    Recipe { name: "place.comp", text: include_str!("place.comp"), ..Recipe::default() }
}

pub fn program() -> drypoint_device::Result<Program> {
    ARCHIVE.program(&place())
}

/// What `kernels.br` is made from.
pub fn recipes() -> Vec<Recipe> {
    vec![place()]
}
