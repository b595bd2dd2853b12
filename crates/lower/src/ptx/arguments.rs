//! The layout of the PTX kernel's single parameter. It has 16 bytes for each buffer (its address, then the length of
//! its run-time array), then the push constants, then the contents of each uniform block that is passed by value.

use crate::kernel::{Kernel, LaunchError, REGION_ALIGNMENT};

/// Bytes of the parameter for each buffer, and where its array's length lies among them.
pub(super) const BUFFER_PARAMETER: usize = 16;
pub(super) const LENGTH_OFFSET: usize = 8;

/// The properties of a launch that change a kernel's PTX. The default is for aligned buffers in device memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PtxVariant {
    /// Whether a buffer starts off a multiple of 16 bytes, as a slice of another library's tensor may. Vectors are
    /// then moved one scalar at a time.
    pub(super) is_unaligned: bool,
    /// A bit for each buffer that is given as values.
    values: u128,
}

impl PtxVariant {
    pub(super) fn has_values_of(self, buffer: usize) -> bool {
        self.values >> buffer & 1 != 0
    }
}

/// The argument that a launch passes for one of [`Kernel::buffers`].
#[derive(Clone, Copy, Debug)]
pub enum PtxBuffer<'a> {
    /// Memory on a CUDA device.
    Memory {
        /// The device address of its first byte.
        address: u64,
        /// Its size in bytes.
        size: u64,
    },
    /// The contents of a uniform block. All of a launch's parameters must fit in 4 KiB.
    Values(&'a [u8]),
}

/// The arguments of one launch.
#[derive(Clone, Debug)]
pub struct PtxArguments {
    /// The bytes of the kernel's single parameter.
    pub block: Vec<u8>,
    /// The variant of the PTX that these arguments need.
    pub variant: PtxVariant,
}

impl Kernel {
    /// The variant for aligned buffers, in which uniform blocks are passed by value for as long as they and the push
    /// constants fit in `most_bytes`.
    pub fn likeliest_ptx_variant(&self, most_bytes: usize) -> PtxVariant {
        let mut variant = PtxVariant::default();
        for (number, _) in self.buffers.iter().enumerate().filter(|(_, buffer)| buffer.is_uniform) {
            let larger = PtxVariant { values: variant.values | 1 << number, ..variant };
            if self.parameter_size(larger) - self.push_constant_offset() <= most_bytes {
                variant = larger;
            }
        }
        variant
    }

    /// Packs the arguments of a launch. Missing push constants read as zero.
    pub fn ptx_arguments<'a>(
        &self,
        buffers: impl IntoIterator<Item = PtxBuffer<'a>>,
        push_constants: &[u8],
    ) -> Result<PtxArguments, LaunchError> {
        let mut variant = PtxVariant::default();
        let mut block = vec![0; self.parameter_size(variant)];
        let constants = block[self.push_constant_offset()..].iter_mut();
        constants.zip(push_constants).for_each(|(slot, byte)| *slot = *byte);
        for (buffer, given) in buffers.into_iter().enumerate() {
            match given {
                PtxBuffer::Memory { address, size } => {
                    let alignment = self.buffers[buffer].widest_scalar.into();
                    if !address.is_multiple_of(alignment) {
                        return Err(LaunchError::Misaligned { buffer, address, alignment });
                    }
                    variant.is_unaligned |= !address.is_multiple_of(REGION_ALIGNMENT.into());
                    let (slot, length) =
                        (&mut block[buffer * BUFFER_PARAMETER..], self.array_length(buffer, size, push_constants)?);
                    slot[..LENGTH_OFFSET].copy_from_slice(&address.to_le_bytes());
                    slot[LENGTH_OFFSET..][..size_of::<u32>()].copy_from_slice(&length.to_le_bytes());
                }
                PtxBuffer::Values(bytes) => {
                    self.array_length(buffer, bytes.len() as u64, push_constants)?;
                    variant.values |= 1 << buffer;
                    block.truncate(self.values_offset(variant, buffer));
                    block.extend(&bytes[..self.buffers[buffer].minimum_size as usize]);
                    block.resize(self.parameter_size(variant), 0);
                }
            }
        }
        Ok(PtxArguments { block, variant })
    }

    pub(super) fn push_constant_offset(&self) -> usize {
        self.buffers.len() * BUFFER_PARAMETER
    }

    /// Where the values of a buffer start, after those of the buffers before it.
    pub(super) fn values_offset(&self, variant: PtxVariant, buffer: usize) -> usize {
        let earlier = (0..buffer).filter(|&other| variant.has_values_of(other));
        let sizes = earlier.map(|other| self.buffers[other].minimum_size).chain([self.push_constant_size]);
        self.push_constant_offset() + sizes.map(|size| size.next_multiple_of(REGION_ALIGNMENT) as usize).sum::<usize>()
    }

    /// The size of the parameter in bytes. It is never zero, which PTX does not allow.
    pub(super) fn parameter_size(&self, variant: PtxVariant) -> usize {
        self.values_offset(variant, self.buffers.len()).max(BUFFER_PARAMETER)
    }
}
