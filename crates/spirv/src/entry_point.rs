//! Entry points, their stages and their execution modes.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::instruction::string_words;
use crate::spv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};
use crate::{Error, Id, Module};

/// A stage of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are Vulkan's")]
pub enum Stage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    /// An OpenCL kernel.
    Kernel,
}

impl Stage {
    /// The stage's name in lower case, as in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::TessellationControl => "tessellation_control",
            Self::TessellationEvaluation => "tessellation_evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::RayGeneration => "ray_generation",
            Self::Intersection => "intersection",
            Self::AnyHit => "any_hit",
            Self::ClosestHit => "closest_hit",
            Self::Miss => "miss",
            Self::Callable => "callable",
            Self::Kernel => "kernel",
        }
    }

    fn of(model: ExecutionModel) -> Self {
        match model {
            ExecutionModel::Vertex => Self::Vertex,
            ExecutionModel::TessellationControl => Self::TessellationControl,
            ExecutionModel::TessellationEvaluation => Self::TessellationEvaluation,
            ExecutionModel::Geometry => Self::Geometry,
            ExecutionModel::Fragment => Self::Fragment,
            ExecutionModel::GLCompute => Self::Compute,
            ExecutionModel::Kernel => Self::Kernel,
            ExecutionModel::TaskNV | ExecutionModel::TaskEXT => Self::Task,
            ExecutionModel::MeshNV | ExecutionModel::MeshEXT => Self::Mesh,
            ExecutionModel::RayGenerationKHR => Self::RayGeneration,
            ExecutionModel::IntersectionKHR => Self::Intersection,
            ExecutionModel::AnyHitKHR => Self::AnyHit,
            ExecutionModel::ClosestHitKHR => Self::ClosestHit,
            ExecutionModel::MissKHR => Self::Miss,
            ExecutionModel::CallableKHR => Self::Callable,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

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
