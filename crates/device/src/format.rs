//! The formats of texels.

use std::fmt;

use drypoint_lower::{Encoding, TexelFormat, TextureFilter, TextureSampling};
use drypoint_spirv::spv::ImageFormat;
use drypoint_spirv::{ScalarKind, nearest_half};

use crate::zeros::zeros;
use crate::{Element, Result};

/// The type of each channel of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the other names are Rust's")]
pub enum Channel {
    /// A `u8` that kernels see as a float from 0 to 1.
    Unorm8,
    /// A `u16` that kernels see as a float from 0 to 1.
    Unorm16,
    /// An `i8` that kernels see as a float from -1 to 1.
    Snorm8,
    /// An `i16` that kernels see as a float from -1 to 1.
    Snorm16,
    U8,
    U16,
    U32,
    I8,
    I16,
    I32,
    F16,
    F32,
}

impl Channel {
    /// Every channel type.
    pub const ALL: [Self; 12] = [
        Self::Unorm8,
        Self::Unorm16,
        Self::Snorm8,
        Self::Snorm16,
        Self::U8,
        Self::U16,
        Self::U32,
        Self::I8,
        Self::I16,
        Self::I32,
        Self::F16,
        Self::F32,
    ];

    /// The element type that the host reads and writes.
    pub fn element(self) -> Element {
        match self {
            Self::Unorm8 | Self::U8 => Element::U8,
            Self::Unorm16 | Self::U16 => Element::U16,
            Self::U32 => Element::U32,
            Self::Snorm8 | Self::I8 => Element::I8,
            Self::Snorm16 | Self::I16 => Element::I16,
            Self::I32 => Element::I32,
            Self::F16 => Element::F16,
            Self::F32 => Element::F32,
        }
    }

    /// The kind of scalar that a kernel reads and writes.
    pub(crate) fn kind(self) -> ScalarKind {
        if self.scale().is_some() { ScalarKind::Float } else { self.element().kind() }
    }

    /// For a normalised channel, the integer that stands for 1.
    pub(crate) fn scale(self) -> Option<f64> {
        match self {
            Self::Unorm8 => Some(u8::MAX.into()),
            Self::Unorm16 => Some(u16::MAX.into()),
            Self::Snorm8 => Some(i8::MAX.into()),
            Self::Snorm16 => Some(i16::MAX.into()),
            _ => None,
        }
    }

    fn encoding(self) -> Encoding {
        match (self.element().kind(), self.scale()) {
            (ScalarKind::Unsigned, Some(_)) => Encoding::Unorm,
            (ScalarKind::Signed, Some(_)) => Encoding::Snorm,
            (ScalarKind::Unsigned, None) => Encoding::Unsigned,
            (ScalarKind::Signed, None) => Encoding::Signed,
            _ => Encoding::Float,
        }
    }

    /// The channel that the host sees as `element` and a kernel as `kind`.
    pub(crate) fn of(element: Element, kind: ScalarKind) -> Option<Self> {
        Self::ALL.into_iter().find(|channel| channel.element() == element && channel.kind() == kind)
    }

    /// The 32-bit channel that a kernel sees as `kind`.
    pub(crate) fn widest(kind: ScalarKind) -> Self {
        match kind {
            ScalarKind::Signed => Self::I32,
            ScalarKind::Unsigned => Self::U32,
            _ => Self::F32,
        }
    }

    /// Stores what a kernel would see as `value`, or the nearest that there is.
    fn store(self, value: f64, bytes: &mut [u8]) {
        let value = self.scale().map_or(value, |scale| (value.clamp(-1.0, 1.0) * scale).round());
        match self {
            Self::Unorm8 | Self::U8 => bytes[0] = value as u8,
            Self::Snorm8 | Self::I8 => bytes.copy_from_slice(&(value as i8).to_ne_bytes()),
            Self::Unorm16 | Self::U16 => bytes.copy_from_slice(&(value as u16).to_ne_bytes()),
            Self::Snorm16 | Self::I16 => bytes.copy_from_slice(&(value as i16).to_ne_bytes()),
            Self::U32 => bytes.copy_from_slice(&(value as u32).to_ne_bytes()),
            Self::I32 => bytes.copy_from_slice(&(value as i32).to_ne_bytes()),
            Self::F16 => bytes.copy_from_slice(&nearest_half(value).to_ne_bytes()),
            Self::F32 => bytes.copy_from_slice(&(value as f32).to_ne_bytes()),
        }
    }

    /// What a kernel sees in one channel's bytes.
    fn load(self, bytes: &[u8]) -> f64 {
        let stored = self.element().read(bytes).to_f64();
        self.scale().map_or(stored, |scale| (stored / scale).max(-1.0))
    }
}

/// The format of a texel. It displays as GLSL names it: `rgba8`, `r32ui`, `rg8_snorm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureFormat {
    /// The type of each channel.
    pub channel: Channel,
    /// The number of channels, from 1 to 4.
    pub channels: usize,
}

const ALPHA: usize = 3;

impl TextureFormat {
    /// Four channels of 8 bits, which kernels see as floats from 0 to 1.
    pub const RGBA8: Self = Self::new(Channel::Unorm8, 4);

    /// A format of one to four channels.
    pub const fn new(channel: Channel, channels: usize) -> Self {
        Self { channel, channels }
    }

    /// The size of a texel in bytes.
    pub fn texel_size(self) -> usize {
        self.channel.element().size() * self.channels
    }

    /// The size in bytes of a texture of this size, or `usize::MAX` if that overflows.
    pub(crate) fn bytes(self, size: [u32; 3]) -> usize {
        size.into_iter().fold(self.texel_size(), |bytes, length| bytes.saturating_mul(length as usize))
    }

    /// The bytes of a channel that a kernel sees as 1.
    pub(crate) fn one(self) -> Vec<u8> {
        let mut bytes = vec![0; self.channel.element().size()];
        self.channel.store(1.0, &mut bytes);
        bytes
    }

    /// The format in which a device stores it. Three channels are stored as four, since few devices support three.
    pub(crate) fn stored(self) -> Self {
        Self { channels: self.channels.next_power_of_two(), ..self }
    }

    /// The format that a storage image's layout qualifier names, if it is one of ours.
    pub(crate) fn declared(format: ImageFormat) -> Option<Self> {
        let name = format!("{format:?}");
        let mut all =
            Channel::ALL.into_iter().flat_map(|channel| [1, 2, 4].map(|channels| Self::new(channel, channels)));
        all.find(|candidate| candidate.to_string().replace('_', "").eq_ignore_ascii_case(&name))
    }

    /// The layout qualifier that names it, if it is a [stored](Self::stored) format.
    pub(crate) fn qualifier(self) -> ImageFormat {
        let mut all = (0..).map_while(ImageFormat::from_u32);
        all.find(|&format| Self::declared(format) == Some(self)).unwrap_or(ImageFormat::Unknown)
    }

    pub(crate) fn lowered(self) -> TexelFormat {
        let bits = 8 * self.channel.element().size() as u32;
        TexelFormat { encoding: self.channel.encoding(), bits, channels: self.channels as u32 }
    }

    /// Whether it takes the texels of another format with no loss of channels or of range.
    pub(crate) fn can_hold(self, other: Self) -> bool {
        let is_as_wide = self.channel.element().size() >= other.channel.element().size();
        let keeps_range = match self.channel.encoding() {
            Encoding::Float => true,
            encoding => encoding == other.channel.encoding() && is_as_wide,
        };
        self.channels >= other.channels && keeps_range
    }

    /// Converts texels to another format. Added channels get the values that a kernel reads for missing ones: 0, and 1
    /// for alpha.
    pub fn convert(self, texels: &[u8], to: Self) -> Result<Vec<u8>> {
        let (width, new_width) = (self.channel.element().size(), to.channel.element().size());
        let mut converted = zeros(texels.len() / self.texel_size() * to.texel_size())?;
        for (old, new) in texels.chunks_exact(self.texel_size()).zip(converted.chunks_exact_mut(to.texel_size())) {
            for (old, new) in old.chunks_exact(width).zip(new.chunks_exact_mut(new_width)) {
                if self.channel == to.channel {
                    new.copy_from_slice(old);
                } else {
                    to.channel.store(self.channel.load(old), new);
                }
            }
            if self.channels <= ALPHA && to.channels > ALPHA {
                to.channel.store(1.0, &mut new[ALPHA * new_width..]);
            }
        }
        Ok(converted)
    }

    /// Returns `sampling`, but with the nearest filter for an integer format, whose texels cannot be interpolated.
    pub(crate) fn usable_sampling(self, sampling: TextureSampling) -> TextureSampling {
        if self.channel.kind() == ScalarKind::Float {
            sampling
        } else {
            TextureSampling { filter: TextureFilter::Nearest, ..sampling }
        }
    }
}

impl fmt::Display for TextureFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.channel.encoding() {
            Encoding::Unorm => "",
            Encoding::Snorm => "_snorm",
            Encoding::Unsigned => "ui",
            Encoding::Signed => "i",
            Encoding::Float => "f",
        };
        write!(formatter, "{}{}{suffix}", "rgba".get(..self.channels).unwrap_or("?"), 8 * self.channel.element().size())
    }
}
