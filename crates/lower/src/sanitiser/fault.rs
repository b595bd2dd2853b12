//! What the sanitiser reports.

use std::fmt;

use crate::ir::MemoryKind;
use crate::kernel::Location;

/// One invocation of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// Its `gl_WorkGroupID`.
    pub workgroup: [u32; 3],
    /// Its `gl_LocalInvocationID`.
    pub local: [u32; 3],
}

impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([x, y, z], [group_x, group_y, group_z]) = (self.local, self.workgroup);
        write!(formatter, "invocation ({x}, {y}, {z}) of workgroup ({group_x}, {group_y}, {group_z})")
    }
}

/// What an invocation did to memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    /// The variable, with the index of its element where that is known: `tile[3]`, or `picture[4, 2]` for a texel.
    pub target: String,
    /// Whether it wrote.
    pub writes: bool,
    /// True if the access was atomic or volatile.
    pub atomic: bool,
}

impl fmt::Display for MemoryAccess {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (manner, verb) =
            (if self.atomic { "atomically " } else { "" }, if self.writes { "writes" } else { "reads" });
        write!(formatter, "{manner}{verb} `{}`", self.target)
    }
}

/// The kinds of fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's comment says what its fields are")]
pub enum FaultKind {
    /// An `index` into an array, vector or matrix, or a coordinate in an image, is not below its `length`.
    OutOfRange { access: MemoryAccess, index: u32, length: u32 },
    /// Nothing orders this access after another invocation's access to the same bytes, and one of the two writes.
    /// It is `unfenced` if a barrier came between them that does not order this kind of `memory`.
    Race {
        access: MemoryAccess,
        memory: MemoryKind,
        unfenced: bool,
        other: Invocation,
        other_access: MemoryAccess,
        other_location: Location,
    },
    /// A read of shared memory that nothing in the workgroup has written.
    UnwrittenRead { access: MemoryAccess },
    /// A barrier that an `absent` invocation of the workgroup does not reach together with this one.
    DivergentBarrier { absent: Invocation },
}

/// A fault, described by its first occurrence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Its location in the source.
    pub location: Location,
    /// The invocation that caused it.
    pub invocation: Invocation,
    /// The kind of fault, with its details.
    pub kind: FaultKind,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { location, invocation, kind } = self;
        write!(formatter, "{location}: ")?;
        match kind {
            FaultKind::OutOfRange { access, index, length } => {
                // An index with its top bit set was almost surely meant as a negative number.
                let index = index.cast_signed();
                write!(formatter, "out of range: {invocation} {access} at index {index}, and the length is {length}")
            }
            FaultKind::Race { access, memory, unfenced, other, other_access, other_location } => {
                let (memory, remedy) = match memory {
                    MemoryKind::Shared => ("shared memory", "barrier() in GLSL, workgroupBarrier() in WGSL"),
                    MemoryKind::Buffer => {
                        ("a buffer", "memoryBarrierBuffer() before it in GLSL, storageBarrier() in WGSL")
                    }
                    MemoryKind::Image => {
                        ("an image", "memoryBarrierImage() before it in GLSL, textureBarrier() in WGSL")
                    }
                };
                let gap = match (other.workgroup == invocation.workgroup, unfenced) {
                    (false, _) => "and workgroups run in no order".into(),
                    (true, false) => "with no barrier between".into(),
                    (true, true) => format!("and the barrier between does not order that memory: use {remedy}"),
                };
                write!(formatter, "data race in {memory}: {invocation} {access}, while {other} {other_access} ")?;
                write!(formatter, "at {other_location}, {gap}")
            }
            FaultKind::UnwrittenRead { access } => {
                write!(formatter, "uninitialised shared memory: {invocation} {access} before anything has written it")
            }
            FaultKind::DivergentBarrier { absent } => {
                write!(formatter, "divergent barrier: {invocation} waits here, and {absent} does not")
            }
        }
    }
}

/// The faults of one dispatch, in the order of their places in the kernel. It displays one on each line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// The faults; there is at least one. A location has one for each kind of fault, and one for each location that it
    /// races with.
    pub faults: Vec<Fault>,
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.faults.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))
    }
}
