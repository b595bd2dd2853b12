//! The formats of texels, and how kernels sample them.

use std::fmt;

use drypoint_spirv::ScalarKind;
use drypoint_spirv::spv::ImageFormat;
use half::f16;

use crate::zeros::zeros;
use crate::{Element, Result};

/// The type of each channel of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the other names are Rust's")]
pub enum Channel {
    /// A `u8` that kernels see as a float from 0 to 1.
    Unorm8,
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
    pub const ALL: [Self; 9] =
        [Self::Unorm8, Self::U8, Self::U16, Self::U32, Self::I8, Self::I16, Self::I32, Self::F16, Self::F32];

    /// What the host sees.
    pub fn element(self) -> Element {
        match self {
            Self::Unorm8 | Self::U8 => Element::U8,
            Self::U16 => Element::U16,
            Self::U32 => Element::U32,
            Self::I8 => Element::I8,
            Self::I16 => Element::I16,
            Self::I32 => Element::I32,
            Self::F16 => Element::F16,
            Self::F32 => Element::F32,
        }
    }

    /// What a kernel sees.
    pub(crate) fn kind(self) -> ScalarKind {
        if self == Self::Unorm8 { ScalarKind::Float } else { self.element().kind() }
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
        match self {
            Self::Unorm8 => bytes[0] = (value * f64::from(u8::MAX)).round() as u8,
            Self::U8 => bytes[0] = value as u8,
            Self::I8 => bytes.copy_from_slice(&(value as i8).to_ne_bytes()),
            Self::U16 => bytes.copy_from_slice(&(value as u16).to_ne_bytes()),
            Self::I16 => bytes.copy_from_slice(&(value as i16).to_ne_bytes()),
            Self::U32 => bytes.copy_from_slice(&(value as u32).to_ne_bytes()),
            Self::I32 => bytes.copy_from_slice(&(value as i32).to_ne_bytes()),
            Self::F16 => bytes.copy_from_slice(&f16::from_f64(value).to_ne_bytes()),
            Self::F32 => bytes.copy_from_slice(&(value as f32).to_ne_bytes()),
        }
    }

    /// What a kernel sees in one channel's bytes.
    fn load(self, bytes: &[u8]) -> f64 {
        let stored = self.element().read(bytes).to_f64();
        if self == Self::Unorm8 { stored / f64::from(u8::MAX) } else { stored }
    }
}

/// What a texel is made of. It displays as GLSL names it: `rgba8`, `r32ui`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureFormat {
    /// The type of each channel.
    pub channel: Channel,
    /// One to four.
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

    /// The format in which a device holds it. Few have three channels.
    pub(crate) fn stored(self) -> Self {
        Self { channels: self.channels.next_power_of_two(), ..self }
    }

    /// The format that a storage image's layout qualifier names, if it is one of ours.
    pub(crate) fn declared(format: ImageFormat) -> Option<Self> {
        let name = format!("{format:?}");
        let mut all =
            Channel::ALL.into_iter().flat_map(|channel| [1, 2, 4].map(|channels| Self::new(channel, channels)));
        all.find(|candidate| candidate.to_string().eq_ignore_ascii_case(&name))
    }

    /// Converts texels to another format. New channels are as a kernel would see missing ones: 0, with an alpha of 1.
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
}

impl fmt::Display for TextureFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match (self.channel, self.channel.kind()) {
            (Channel::Unorm8, _) => "",
            (_, ScalarKind::Unsigned) => "ui",
            (_, ScalarKind::Signed) => "i",
            _ => "f",
        };
        write!(formatter, "{}{}{suffix}", "rgba".get(..self.channels).unwrap_or("?"), 8 * self.channel.element().size())
    }
}

/// How `texture()` reads between and beyond texels. `texelFetch` does not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    /// Between texels.
    pub filter: Filter,
    /// Beyond the edges.
    pub wrap: Wrap,
}

/// What lies between texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// A blend of the nearest four. Integer textures are never blended.
    #[default]
    Linear,
    /// The nearest.
    Nearest,
}

/// What lies beyond a texture's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texel at the edge.
    #[default]
    Clamp,
    /// The texture again.
    Repeat,
    /// The texture, mirrored.
    Mirror,
}

impl Sampling {
    /// From the names of a [`Filter`] and a [`Wrap`] in lower case, if both are known.
    pub fn named(filter: &str, wrap: &str) -> Option<Self> {
        let filters = [("linear", Filter::Linear), ("nearest", Filter::Nearest)];
        let wraps = [("clamp", Wrap::Clamp), ("repeat", Wrap::Repeat), ("mirror", Wrap::Mirror)];
        let (filter, wrap) =
            (filters.into_iter().find(|it| it.0 == filter)?, wraps.into_iter().find(|it| it.0 == wrap)?);
        Some(Self { filter: filter.1, wrap: wrap.1 })
    }
}
