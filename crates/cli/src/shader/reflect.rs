//! `drypoint shader reflect`.

use std::fmt::Display;
use std::io::{self, Write};

use drypoint::shader::Module;
use drypoint::shader::spirv::{Binding, Interface, Layout, Reflection, Shape};
use drypoint_codecs::file;

use super::input::Input;
use crate::table::{Table, printable};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

/// The cells of a row, from values of any types.
macro_rules! cells {
    ($($cell:expr),* $(,)?) => { [$(&$cell as &dyn Display),*] };
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let reflection = args.input.with_module(Module::reflect)?;
    if args.json {
        return crate::stdout::print_json(&reflection);
    }
    Ok(file::write_with("-".as_ref(), |out| write_reflection(out, &reflection))?)
}

fn write_reflection(out: &mut impl Write, reflection: &Reflection) -> io::Result<()> {
    writeln!(out, "SPIR-V {}", reflection.version)?;
    for interface in &reflection.entry_points {
        write_interface(out, interface)?;
    }
    let mut constants = Table::new(["constant_id", "name", "type", "default"]);
    for constant in &reflection.spec_constants {
        constants.row(cells![constant.spec_id, constant.name, constant.scalar, constant.default]);
    }
    section(out, "Specialisation constants", &constants)?;
    section(out, "Declared but not used", &descriptors(&reflection.unused_bindings))
}

fn write_interface(out: &mut impl Write, interface: &Interface) -> io::Result<()> {
    write!(out, "\nEntry point {}: {}", printable(&interface.name), interface.stage)?;
    if let Some([x, y, z]) = interface.workgroup_size {
        write!(out, ", workgroup {x}x{y}x{z}, {} bytes of shared memory", interface.shared_memory)?;
    }
    writeln!(out)?;
    section(out, "Descriptors", &descriptors(&interface.bindings))?;
    // What has no name is shown under the one that `run` takes for it.
    for Binding { name, layout, set, binding, .. } in &interface.bindings {
        let name = if name.is_empty() { format!("{set}.{binding}") } else { name.clone() };
        section(out, format_args!("Block {name}, {} bytes", layout.size), &members(layout))?;
    }
    if let Some(block) = &interface.push_constants {
        let name = if block.name.is_empty() { "push" } else { &block.name };
        section(out, format_args!("Push constants {name}, {} bytes", block.layout.size), &members(&block.layout))?;
    }
    let mut uniforms = Table::new(["location", "name", "type"]);
    for uniform in &interface.uniforms {
        uniforms.row(cells![or_blank(uniform.location), uniform.name, uniform.layout]);
    }
    section(out, "Uniforms", &uniforms)?;
    for (title, variables) in [("Inputs", &interface.inputs), ("Outputs", &interface.outputs)] {
        let mut table = Table::new(["location", "name", "type", "built-in"]);
        for variable in variables {
            let built_in = variable.built_in.map(|built_in| format!("{built_in:?}"));
            table.row(cells![or_blank(variable.location), variable.name, variable.layout, or_blank(built_in)]);
        }
        section(out, title, &table)?;
    }
    Ok(())
}

fn section(out: &mut impl Write, title: impl Display, table: &Table) -> io::Result<()> {
    if table.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{}", printable(title))?;
    table.to_string().lines().try_for_each(|line| writeln!(out, "  {line}"))
}

fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn descriptors(bindings: &[Binding]) -> Table {
    let mut table = Table::new(["set", "binding", "id", "name", "kind", "count", "access", "type"]);
    for it in bindings {
        let count = if it.runtime_array { "run-time".into() } else { it.count.to_string() };
        table.row(cells![it.set, it.binding, it.id, it.name, it.kind, count, it.access, it.layout]);
    }
    table
}

fn members(block: &Layout) -> Table {
    let mut table = Table::new(["member", "type", "offset", "size", "array stride", "matrix stride", "order"]);
    add_members(&mut table, block, 0, 0);
    table
}

/// A nested struct's members follow it, indented, at their offsets from the start of the block.
fn add_members(table: &mut Table, parent: &Layout, start: u64, depth: usize) {
    for (index, member) in parent.members().iter().enumerate() {
        let (layout, offset) = (&member.layout, start.saturating_add(member.offset));
        let name = if member.name.is_empty() { format!("#{index}") } else { member.name.clone() };
        let array_stride = match layout.shape {
            Shape::Array { stride, .. } => Some(stride),
            _ => None,
        };
        let (matrix_stride, order) = match layout.innermost().shape {
            Shape::Matrix { stride, row_major, .. } => {
                (Some(stride), if row_major { "row-major" } else { "column-major" })
            }
            _ => (None, ""),
        };
        table.row(cells![
            "  ".repeat(depth) + &name,
            layout,
            offset,
            layout.size,
            or_blank(array_stride),
            or_blank(matrix_stride),
            order
        ]);
        add_members(table, layout.innermost(), offset, depth + 1);
    }
}
