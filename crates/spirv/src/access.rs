//! Whether memory is read or written.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};

use serde::{Serialize, Serializer};

use crate::spv::Decoration;

/// Whether memory is read, written, both or neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Whether it is read.
    pub read: bool,
    /// Whether it is written.
    pub write: bool,
}

impl Access {
    /// Neither, as when only a size is asked for.
    pub const NONE: Self = Self { read: false, write: false };
    /// Only read.
    pub const READ: Self = Self { read: true, write: false };
    /// Only written.
    pub const WRITE: Self = Self { read: false, write: true };
    /// Both.
    pub const READ_WRITE: Self = Self { read: true, write: true };

    /// The access that the `NonReadable` and `NonWritable` decorations allow. `has` tests for a decoration.
    pub(crate) fn allowed(has: impl Fn(Decoration) -> bool) -> Self {
        Self { read: !has(Decoration::NonReadable), write: !has(Decoration::NonWritable) }
    }
}

impl BitOr for Access {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self { read: self.read | other.read, write: self.write | other.write }
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Access {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self { read: self.read & other.read, write: self.write & other.write }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match *self {
            Self::NONE => "none",
            Self::READ => "read",
            Self::WRITE => "write",
            Self::READ_WRITE => "read_write",
        })
    }
}

impl Serialize for Access {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
