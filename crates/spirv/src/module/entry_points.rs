//! Entry points and their execution modes.

use std::collections::HashMap;

use crate::instruction::string_words;
use crate::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};
use crate::{Error, Id, Module, Stage};

/// An entry point as the module declares it. [`Module::reflect`] gives what it uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    /// The name by which a pipeline picks it.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// The id of its function.
    pub function: Id,
    /// The variables that it lists.
    pub interface: Vec<Id>,
    /// Its workgroup size, however that is given, with specialisation constants resolved.
    pub workgroup_size: Option<[u32; 3]>,
    /// The id of the constant that gives each axis of the workgroup size, where one does.
    pub workgroup_size_ids: [Option<Id>; 3],
}

/// A workgroup size, and the constants that it came from.
#[derive(Clone, Copy)]
struct WorkgroupSize {
    values: [u32; 3],
    ids: [Option<Id>; 3],
}

impl EntryPoint {
    pub(crate) fn read_all(module: &Module) -> Result<Vec<Self>, Error> {
        let (by_mode, built_in) = (sizes_by_mode(module)?, built_in_size(module)?);
        let declarations = module.globals().filter(|instruction| instruction.op == Op::EntryPoint);
        declarations
            .map(|declaration| {
                let (model, function, rest) =
                    (declaration.operands[0], declaration.operands[1], &declaration.operands[2..]);
                let name = declaration.string(2);
                let Some(stage) = ExecutionModel::from_u32(model).map(Stage::of) else {
                    return Err(Error::ExecutionModel { name, model });
                };
                if module.function(function).is_none() {
                    return Err(Error::MissingFunction { name, id: function });
                }
                // The built-in overrides the execution modes.
                let has_workgroups = matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh | Stage::Kernel);
                let size = built_in.or(by_mode.get(&function).copied()).filter(|_| has_workgroups);
                Ok(Self {
                    name,
                    stage,
                    function,
                    interface: rest[string_words(rest)..].to_vec(),
                    workgroup_size: size.map(|size| size.values),
                    workgroup_size_ids: size.map_or([None; 3], |size| size.ids),
                })
            })
            .collect()
    }
}

const SIZE_ROLE: &str = "the workgroup size";

fn sizes_by_mode(module: &Module) -> Result<HashMap<Id, WorkgroupSize>, Error> {
    let mut sizes = HashMap::new();
    for instruction in module.globals() {
        let (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, x, y, z]) =
            (instruction.op, instruction.operands)
        else {
            continue;
        };
        let value = |id| module.constant_u32(id).ok_or(Error::NotConstant { id, role: SIZE_ROLE });
        let size = match ExecutionMode::from_u32(mode) {
            Some(ExecutionMode::LocalSize) => WorkgroupSize { values: [x, y, z], ids: [None; 3] },
            Some(ExecutionMode::LocalSizeId) => {
                WorkgroupSize { values: [value(x)?, value(y)?, value(z)?], ids: [x, y, z].map(Some) }
            }
            _ => continue,
        };
        sizes.insert(function, size);
    }
    Ok(sizes)
}

fn built_in_size(module: &Module) -> Result<Option<WorkgroupSize>, Error> {
    let is_size = |id| module.decoration_value(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    let mut vectors = module.globals().filter(|constant| constant.op.is_constant() && constant.op != Op::Constant);
    let Some((id, vector)) = vectors.find_map(|vector| Some((vector.result.filter(|&id| is_size(id))?, vector))) else {
        return Ok(None);
    };
    let value = |axis| {
        let bits = module.constant(id).and_then(|size| size.element(axis)?.bits());
        bits.and_then(|bits| u32::try_from(bits).ok()).ok_or(Error::NotConstant { id, role: SIZE_ROLE })
    };
    let ids = match (vector.op, vector.operands) {
        (Op::ConstantComposite | Op::SpecConstantComposite, &[x, y, z]) => [x, y, z].map(Some),
        _ => [None; 3],
    };
    Ok(Some(WorkgroupSize { values: [value(0)?, value(1)?, value(2)?], ids }))
}

impl Module {
    /// The entry points, in the module's order.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }
}
