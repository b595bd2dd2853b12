//! The front end: a direct translation of SPIR-V to the IR. Calls are inlined, composites become lists of scalars,
//! layouts become byte offsets, and every variable is kept in memory. `passes` then optimises the result.

mod arithmetic;
mod atomic;
mod composite;
mod control;
mod descriptors;
mod elementary;
mod glsl;
mod image;
mod item;
mod linear;
mod memory;
mod packing;
mod sampling;
mod subgroup;
mod texel;
mod values;
mod variables;

use std::cell::OnceCell;
use std::sync::Arc;

use drypoint_spirv::spv::{Decoration, ExecutionMode, Op};
use drypoint_spirv::{EntryPoint, Id, Instruction, InstructionSet, Layout, Module, ScalarKind};
use rustc_hash::FxHashMap;

use crate::error::within;
use crate::ir::{Builder, SiteId, Statement, Type};
use crate::kernel::{Kernel, Location, MAX_INVOCATIONS, MemoryUse, Site};
use crate::print::Message;
use crate::{Error, ImageBinding, Options, SUBGROUP_SIZE};
use control::Call;
use item::Item;
use values::{Data, Sign};

type Result<T> = std::result::Result<T, Error>;

/// Inlining can double a kernel at every level of calls, so its result is limited.
const MAX_INSTRUCTIONS: u32 = 2_000_000;

pub(crate) fn lower(
    module: &Module,
    entry_point: &EntryPoint,
    options: &Options<'_>,
    builder: &Builder,
) -> Result<Kernel> {
    let workgroup_size = entry_point
        .workgroup_size
        .filter(|size| !size.contains(&0))
        .ok_or(Error::Invalid { id: entry_point.function, expected: "an entry point with a workgroup size" })?;
    let invocations = workgroup_size.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
    within(invocations, MAX_INVOCATIONS, "invocations in a workgroup")?;
    let keeps_subnormals = module.globals().any(|global| {
        global.op == Op::ExecutionMode
            && global.operands == [entry_point.function, ExecutionMode::DenormPreserve as u32, 32]
    });
    let types = module.globals().filter(|global| global.op.is_type()).filter_map(|global| global.result);
    let layouts = types.map(|id| (id, OnceCell::new())).collect();
    let mut lowerer = Lowerer {
        module,
        builder,
        layouts: &layouts,
        images: options.images,
        prints: options.print,
        kernel: Kernel {
            workgroup_size,
            subgroup_size: options.subgroup_size.unwrap_or(SUBGROUP_SIZE),
            sanitised: options.sanitise,
            keeps_subnormals,
            ..Kernel::default()
        },
        globals: FxHashMap::default(),
        scalar_counts: FxHashMap::default(),
        prologue: Vec::new(),
        call: Call::default(),
        depth: 0,
        nested_instructions: 0,
        variable_bytes: 0,
        visited: 0,
        line: None,
        offset: 0,
        site_ids: FxHashMap::default(),
    };
    let (body, result) = builder.capture(|| lowerer.inline(entry_point.function, Vec::new()));
    result?;
    lowerer.prologue.extend(body);
    Ok(Kernel { body: lowerer.prologue, ..lowerer.kernel })
}

struct Lowerer<'m> {
    module: &'m Module,
    builder: &'m Builder,
    /// The layout of each type, computed on first use.
    layouts: &'m FxHashMap<Id, OnceCell<Layout>>,
    images: &'m [ImageBinding],
    prints: bool,
    kernel: Kernel,
    /// The module's constants and variables that have been used so far.
    globals: FxHashMap<Id, Item<'m>>,
    scalar_counts: FxHashMap<Id, usize>,
    /// The statements that initialise the module's variables.
    prologue: Vec<Statement>,
    /// The innermost function being inlined.
    call: Call<'m>,
    /// The number of enclosing constructs and calls.
    depth: u32,
    nested_instructions: u64,
    /// The total size of the local variables so far, including those that will become registers or tables.
    variable_bytes: u64,
    visited: usize,
    line: Option<Location>,
    /// The offset of the current instruction, in words.
    offset: usize,
    site_ids: FxHashMap<Site, SiteId>,
}

impl Lowerer<'_> {
    /// Lowers any instruction but those that end a block.
    fn instruction(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        use Op::*;
        self.offset = instruction.offset;
        self.spend(1)?;
        let precise = instruction.result.and_then(|id| self.module.decoration(id, Decoration::NoContraction));
        self.builder.exact.set(precise.is_some());
        let operands = instruction.operands;
        let item = match instruction.op {
            Phi | Nop | NoLine | LoopMerge | SelectionMerge | AssumeTrueKHR => None,
            Line => {
                self.set_line(operands[0], operands[1]);
                None
            }
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(instruction)?.map(Item::Data),
            Variable => Some(self.variable(instruction)?),
            AccessChain | InBoundsAccessChain => {
                let base = self.item(operands[0])?;
                Some(self.descend(base, &operands[1..])?)
            }
            ImageTexelPointer => Some(self.texel_pointer(instruction)?),
            // An image's binding says how it is sampled, so a sampler adds nothing to it.
            CopyObject | CopyLogical | ExpectKHR | SampledImage | Image => Some(self.item(operands[0])?),
            Load if self.is_handle(instruction.result_type.unwrap_or_default()) => Some(self.item(operands[0])?),
            FunctionCall => {
                let arguments = operands[1..].iter().map(|&id| self.item(id)).collect::<Result<_>>()?;
                Some(Item::Data(self.inline(operands[0], arguments)?))
            }
            _ => Some(Item::Data(self.operation(instruction)?)),
        };
        self.call.items.extend(instruction.result.zip(item));
        Ok(())
    }

    fn operation(&mut self, instruction: &Instruction<'_>) -> Result<Data> {
        // Each of these returns `None`, and emits nothing, for an instruction that is not its own.
        let families = [
            Self::select_descriptor,
            Self::memory,
            Self::image,
            Self::composite,
            Self::synchronisation,
            Self::subgroup,
            Self::linear,
            Self::arithmetic,
        ];
        for family in families {
            if let Some(data) = family(self, instruction)? {
                return Ok(data);
            }
        }
        Err(unsupported_instruction(instruction))
    }

    fn extended(&mut self, instruction: &Instruction<'_>) -> Result<Option<Data>> {
        const DEBUG_LINE: u32 = 103;
        let module = self.module;
        match (module.instruction_set(instruction), instruction.operands) {
            (Some(InstructionSet::Glsl), _) => return self.glsl(instruction).map(Some),
            (Some(InstructionSet::ShaderDebugInfo), &[_, DEBUG_LINE, source, line, ..]) => {
                let file = module.definition(source).and_then(|source| source.operands.get(2).copied());
                if let Some((file, line)) = file.zip(module.constant_u32(line)) {
                    self.set_line(file, line);
                }
            }
            (Some(InstructionSet::NonSemantic), &[set, _, format, ref arguments @ ..]) if self.prints => {
                if module.definition(set).is_some_and(|import| import.string(0) == "NonSemantic.DebugPrintf") {
                    self.print(format, arguments)?;
                }
            }
            (Some(InstructionSet::ShaderDebugInfo | InstructionSet::NonSemantic), _) => {}
            (_, operands) => {
                let name = module.definition(operands[0]).map(|import| import.string(0)).unwrap_or_default();
                return Err(Error::unsupported(format!("the instruction set {name}")));
            }
        }
        Ok(None)
    }

    fn print(&mut self, format: Id, arguments: &[Id]) -> Result<()> {
        let format = self.module.string(format).ok_or(Error::Invalid { id: format, expected: "a string" })?;
        let (mut message, mut values) = (Message { format, arguments: Vec::new() }, Vec::new());
        for &id in arguments {
            let numbers = self.numbers(id, Sign::signed_if(self.scalar_of(id)?.kind == ScalarKind::Signed))?;
            message.arguments.push((numbers.first().map_or(Type::U32, |number| number.ty), numbers.len()));
            values.extend(numbers.iter().map(|number| number.operand));
        }
        self.builder.emit(Statement::Print { message: self.kernel.messages.len(), values });
        self.kernel.messages.push(message);
        Ok(())
    }

    fn set_line(&mut self, file: Id, line: u32) {
        let name = self.module.definition(file).map(|string| string.string(0));
        self.line = name.map(|name| Location::Line { file: Arc::from(name), line });
    }

    /// The site of the current instruction.
    fn site(&mut self, memory: Option<MemoryUse>) -> SiteId {
        let location = self.line.clone().unwrap_or(Location::Word(self.offset));
        *self.site_ids.entry(Site { location, memory }).or_insert_with_key(|site| {
            self.kernel.sites.push(site.clone());
            self.kernel.sites.len() as SiteId - 1
        })
    }

    /// Counts work against [`MAX_INSTRUCTIONS`].
    fn spend(&mut self, work: usize) -> Result<()> {
        self.visited = self.visited.saturating_add(work);
        let total = self.visited.max(self.builder.emitted());
        within(total as u64, MAX_INSTRUCTIONS, "scalar instructions, with calls inlined,").map(drop)
    }
}

fn unsupported_instruction(instruction: &Instruction<'_>) -> Error {
    Error::unsupported(match instruction.op {
        Op::PtrAccessChain | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => values::VARIABLE_POINTERS.to_owned(),
        op if op as u16 == instruction.opcode => format!("the instruction Op{op:?}"),
        _ => format!("the instruction with opcode {}", instruction.opcode),
    })
}
