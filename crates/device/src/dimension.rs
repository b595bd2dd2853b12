//! The shapes that a texture can have, and the arrays that hold one.

use std::fmt;

use drypoint_spirv::Image;
use drypoint_spirv::spv::Dim;

use crate::Limits;

/// How a texture's texels are addressed. A size is always a width, a height and a depth, which counts the layers of an
/// array; an axis that a texture lacks has length 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// `sampler1D`, `image1D`.
    D1,
    /// `sampler1DArray`, `image1DArray`.
    D1Array,
    /// `sampler2D`, `image2D`.
    #[default]
    D2,
    /// `sampler2DArray`, `image2DArray`.
    D2Array,
    /// `sampler3D`, `image3D`.
    D3,
    /// A texel buffer: `samplerBuffer`, `imageBuffer`.
    Buffer,
}

impl Dimension {
    /// The dimension of an image type, unless it is a cube, a rectangle, multisampled or for depth.
    pub(crate) fn of(image: &Image) -> Option<Self> {
        match (image.dim, image.arrayed) {
            _ if image.multisampled || image.depth => None,
            (Dim::Dim1D, false) => Some(Self::D1),
            (Dim::Dim1D, true) => Some(Self::D1Array),
            (Dim::Dim2D, false) => Some(Self::D2),
            (Dim::Dim2D, true) => Some(Self::D2Array),
            (Dim::Dim3D, false) => Some(Self::D3),
            (Dim::DimBuffer, false) => Some(Self::Buffer),
            _ => None,
        }
    }

    /// The axes that it has, in the order of an array's shape: slowest first.
    fn axes(self) -> &'static [usize] {
        match self {
            Self::D1 | Self::Buffer => &[0],
            Self::D1Array => &[2, 0],
            Self::D2 => &[1, 0],
            Self::D2Array | Self::D3 => &[2, 1, 0],
        }
    }

    /// The largest size that a device allows.
    pub(crate) fn largest(self, limits: &Limits) -> [u32; 3] {
        let Limits { texture_size, array_layers, texture_size_3d, texel_buffer_size, .. } = *limits;
        match self {
            Self::D1 => [texture_size, 1, 1],
            Self::D1Array => [texture_size, 1, array_layers],
            Self::D2 => [texture_size, texture_size, 1],
            Self::D2Array => [texture_size, texture_size, array_layers],
            Self::D3 => [texture_size_3d; 3],
            Self::Buffer => [texel_buffer_size, 1, 1],
        }
    }

    /// Returns the size of the texture that an array of this shape holds, and its channel count if the array has an
    /// axis for channels. If the array has too few axes, the slowest ones are taken to be missing.
    pub(crate) fn split(self, shape: &[usize]) -> Option<([u32; 3], Option<usize>)> {
        let (lengths, channels) = match shape.split_at_checked(self.axes().len()) {
            None | Some((_, [])) => (shape, None),
            Some((lengths, &[channels @ 1..=4])) => (lengths, Some(channels)),
            Some(_) => return None,
        };
        let mut size = [1; 3];
        for (&axis, &length) in self.axes().iter().rev().zip(lengths.iter().rev()) {
            size[axis] = u32::try_from(length).unwrap_or(u32::MAX);
        }
        (!shape.is_empty()).then_some((size, channels))
    }

    /// The shape of an array that holds one channel of a texture.
    pub(crate) fn shape(self, size: [u32; 3]) -> Vec<usize> {
        self.axes().iter().map(|&axis| size[axis] as usize).collect()
    }

    /// Describes the shapes that [`split`](Self::split) accepts, for an error message.
    pub(crate) fn describe_shapes(self) -> String {
        let depth = if self == Self::D3 { "depth" } else { "layers" };
        let names = self.axes().iter().map(|&axis| ["width", "height", depth][axis]).collect::<Vec<_>>().join(", ");
        format!("a shape of ({names}) or ({names}, 1 to 4)")
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::D1 => "1-D texture",
            Self::D1Array => "1-D array texture",
            Self::D2 => "2-D texture",
            Self::D2Array => "2-D array texture",
            Self::D3 => "3-D texture",
            Self::Buffer => "texel buffer",
        })
    }
}
