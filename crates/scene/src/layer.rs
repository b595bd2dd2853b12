//! Groups that are drawn apart and then composited: opacity, blend modes, clips and masks.

use crate::{Fill, PathId};

/// How a layer's colours combine with those beneath it, as CSS Compositing and Blending defines it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Blend {
    /// The layer's colour.
    #[default]
    Normal,
    /// The product of the two.
    Multiply,
    /// The complement of the product of their complements.
    Screen,
    /// `Multiply` where the backdrop is dark and `Screen` where it is light.
    Overlay,
    /// The lower of each channel.
    Darken,
    /// The higher of each channel.
    Lighten,
    /// The backdrop, brightened by the layer.
    ColorDodge,
    /// The backdrop, darkened by the layer.
    ColorBurn,
    /// `Multiply` where the layer is dark and `Screen` where it is light.
    HardLight,
    /// A gentler `HardLight`.
    SoftLight,
    /// The higher of each channel less the lower.
    Difference,
    /// `Difference` with less contrast.
    Exclusion,
    /// The layer's hue, with the backdrop's saturation and luminosity.
    Hue,
    /// The layer's saturation, with the backdrop's hue and luminosity.
    Saturation,
    /// The layer's hue and saturation, with the backdrop's luminosity.
    Color,
    /// The layer's luminosity, with the backdrop's hue and saturation.
    Luminosity,
    /// The sum of the premultiplied channels, alpha too, up to 1.
    PlusLighter,
}

/// Which part of a mask's pixels says how much shows through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Mask {
    /// Alpha.
    Alpha,
    /// Alpha times the luminance of the sRGB channels as they are.
    Luminance,
    /// Alpha times the luminance in linear light.
    LinearLuminance,
}

/// A group that starts transparent and is composited as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// From 0 to 1.
    pub opacity: f32,
    /// How it combines with what is beneath.
    pub blend: Blend,
    /// It shows only inside this path, under the transform that is current when the layer is pushed.
    pub clip: Option<(PathId, Fill)>,
}

impl Layer {
    /// An opaque, unclipped layer.
    pub const fn new() -> Self {
        Self { opacity: 1.0, blend: Blend::Normal, clip: None }
    }

    /// Sets the opacity.
    pub const fn with_opacity(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }

    /// Sets the blend mode.
    pub const fn with_blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// Sets the clip path.
    pub const fn with_clip(self, path: PathId, fill: Fill) -> Self {
        Self { clip: Some((path, fill)), ..self }
    }
}

impl Default for Layer {
    fn default() -> Self {
        Self::new()
    }
}
