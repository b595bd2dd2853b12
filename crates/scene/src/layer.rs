//! Groups that are drawn separately and then composited: opacity, blend modes, clips and masks.

use crate::{Fill, PathId};

/// How a layer's colours combine with those beneath it, as CSS Compositing and Blending defines it.
///
/// The modes from [`Blend::Clear`] on are Porter and Duff's operators, in which the layer is the source and what lies
/// beneath it is the destination. As on an HTML canvas, they act on all of the layer's clip, where the layer is
/// transparent too.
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
    /// Erases both the layer and the backdrop.
    Clear,
    /// Keeps only the layer.
    Source,
    /// Keeps only the backdrop.
    Destination,
    /// The backdrop over the layer.
    DestinationOver,
    /// Keeps the part of the layer that overlaps the backdrop.
    SourceIn,
    /// Keeps the part of the backdrop that overlaps the layer.
    DestinationIn,
    /// Keeps the part of the layer that is outside the backdrop.
    SourceOut,
    /// Keeps the part of the backdrop that is outside the layer.
    DestinationOut,
    /// Draws the layer over the backdrop, and keeps only the backdrop's area.
    SourceAtop,
    /// Draws the backdrop over the layer, and keeps only the layer's area.
    DestinationAtop,
    /// Keeps the parts of each that do not overlap the other.
    Xor,
}

/// A Porter-Duff operator, as the parts of the source and of the destination that it keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PorterDuff {
    /// The source is kept where the destination is not.
    pub source_alone: bool,
    /// The source is kept where the destination is.
    pub source_in_both: bool,
    /// The destination is kept where the source is not.
    pub destination_alone: bool,
    /// The destination is kept where the source is.
    pub destination_in_both: bool,
}

impl Blend {
    /// The operator that this mode stands for, if it is [`Blend::Clear`] or a later one.
    #[doc(hidden)]
    pub fn porter_duff(self) -> Option<PorterDuff> {
        let [source_alone, source_in_both, destination_alone, destination_in_both] = match self {
            Self::Clear => [false, false, false, false],
            Self::Source => [true, true, false, false],
            Self::Destination => [false, false, true, true],
            Self::DestinationOver => [true, false, true, true],
            Self::SourceIn => [false, true, false, false],
            Self::DestinationIn => [false, false, false, true],
            Self::SourceOut => [true, false, false, false],
            Self::DestinationOut => [false, false, true, false],
            Self::SourceAtop => [false, true, true, false],
            Self::DestinationAtop => [true, false, false, true],
            Self::Xor => [true, false, true, false],
            _ => return None,
        };
        Some(PorterDuff { source_alone, source_in_both, destination_alone, destination_in_both })
    }

    /// Whether it erases the backdrop where the layer is transparent.
    #[doc(hidden)]
    pub fn is_unbounded(self) -> bool {
        self.porter_duff().is_some_and(|operator| !operator.destination_alone)
    }
}

/// Which value of a mask's pixels sets the opacity of the masked content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Mask {
    /// Alpha.
    Alpha,
    /// Alpha times the luminance, computed directly from the sRGB channels.
    Luminance,
    /// Alpha times the luminance in linear light.
    LinearLuminance,
}

/// A group that starts transparent and is composited as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    /// The opacity of the whole group, from 0 to 1.
    pub opacity: f32,
    /// How the group combines with what is beneath it.
    pub blend: Blend,
    /// A clip path. It is placed by the transform that is current when the layer is pushed.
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
