//! How the images of a kernel are stored and sampled.
//!
//! A lowered kernel has no texture unit: an image is a buffer of texels with x varying fastest, then y, then the layer
//! or slice. Its format and its sampling are fixed when the kernel is lowered, and its size is given at each launch.

use drypoint_spirv::Id;

/// The size in bytes of an image's extent in the push constants: one word each for its width, height and depth, and one
/// of padding.
pub const IMAGE_SIZE_BYTES: u32 = 16;

/// What the bits of a texel's channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// An unsigned integer that stands for a float from 0 to 1.
    Unorm,
    /// A signed integer that stands for a float from -1 to 1.
    Snorm,
    /// An unsigned integer.
    Unsigned,
    /// A signed integer.
    Signed,
    /// A float of 16 or 32 bits.
    Float,
}

/// How a texel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TexelFormat {
    /// What each channel's bits mean.
    pub encoding: Encoding,
    /// The width of each channel: 8, 16 or 32. Normalised channels have at most 16.
    pub bits: u32,
    /// The number of channels: 1, 2 or 4.
    pub channels: u32,
}

impl TexelFormat {
    /// The size of a texel in bytes.
    pub fn size(self) -> u32 {
        self.bits / 8 * self.channels
    }

    pub(crate) fn is_valid(self) -> bool {
        let widths: &[u32] = match self.encoding {
            Encoding::Unorm | Encoding::Snorm => &[8, 16],
            Encoding::Unsigned | Encoding::Signed => &[8, 16, 32],
            Encoding::Float => &[16, 32],
        };
        widths.contains(&self.bits) && matches!(self.channels, 1 | 2 | 4)
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.encoding, Encoding::Unsigned | Encoding::Signed)
    }
}

/// The image that will be bound to one descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageBinding {
    /// The descriptor's variable in the module.
    pub id: Id,
    /// Its index in an array of descriptors, or zero.
    pub element: u32,
    /// How its texels are stored.
    pub format: TexelFormat,
    /// How it is sampled, by any sampler.
    pub sampling: TextureSampling,
    /// The offset in the push constants at which a launch passes the image's width, height and depth. It is a multiple
    /// of [`IMAGE_SIZE_BYTES`], after the kernel's own push constants. The depth of an array image is its number of
    /// layers.
    pub size_offset: u32,
}

/// The width, height and depth at `offset` in a launch's push constants. Missing bytes read as zero.
pub(crate) fn size_at(push_constants: &[u8], offset: u32) -> [u32; 3] {
    let words = push_constants.get(offset as usize..).unwrap_or_default().as_chunks().0;
    std::array::from_fn(|axis| words.get(axis).copied().map_or(0, u32::from_le_bytes))
}

/// How `texture()` reads between and beyond texels. `texelFetch` does not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextureSampling {
    /// How to sample between texels.
    pub filter: TextureFilter,
    /// How to sample beyond the edges.
    pub wrap: Wrap,
}

/// The filter used between texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TextureFilter {
    /// Linear interpolation between the nearest texels. Integer textures are never interpolated.
    #[default]
    Linear,
    /// The nearest texel.
    Nearest,
}

/// The wrap mode used beyond a texture's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// Clamps to the texel at the edge.
    #[default]
    Clamp,
    /// Repeats the texture.
    Repeat,
    /// Repeats the texture, mirroring every other copy.
    Mirror,
}

impl TextureSampling {
    /// Parses the lower-case names of a [`TextureFilter`] and a [`Wrap`]. Returns `None` if either is unknown.
    pub fn named(filter: &str, wrap: &str) -> Option<Self> {
        let filters = [("linear", TextureFilter::Linear), ("nearest", TextureFilter::Nearest)];
        let wraps = [("clamp", Wrap::Clamp), ("repeat", Wrap::Repeat), ("mirror", Wrap::Mirror)];
        let (filter, wrap) =
            (filters.into_iter().find(|it| it.0 == filter)?, wraps.into_iter().find(|it| it.0 == wrap)?);
        Some(Self { filter: filter.1, wrap: wrap.1 })
    }
}
