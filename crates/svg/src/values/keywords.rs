//! Values that are one of a few keywords.

use drypoint_scene::{Blend, Cap, FillRule, Join, Sampling, Stroke};
use drypoint_text::Direction;

use super::{Context, Input, InputExt, Parse};

/// Implements [`Parse`] for a type from its keywords, and with `enum` declares the type too.
macro_rules! keywords {
    ($(#[$attribute:meta])* enum $name:ident { $($($keyword:literal)|+ => $variant:ident),+ $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),+ }
        keywords!(impl $name { $($($keyword)|+ => Self::$variant),+ });
    };
    (impl $name:ty { $($($keyword:literal)|+ => $value:expr),+ $(,)? }) => {
        impl Parse for $name {
            fn parse(input: &mut Input, context: &Context) -> Option<Self> {
                Self::parse_plain(&input.identifier()?, context)
            }

            fn parse_plain(text: &str, _: &Context) -> Option<Self> {
                $(if $(text.eq_ignore_ascii_case($keyword))||+ {
                    return Some($value);
                })+
                None
            }
        }
    };
}
pub(super) use keywords;

keywords!(impl FillRule { "nonzero" => Self::NonZero, "evenodd" => Self::EvenOdd });
keywords!(impl Cap { "butt" => Self::Butt, "round" => Self::Round, "square" => Self::Square });
keywords!(impl Join {
    "miter" | "arcs" => Self::Miter,
    "round" => Self::Round,
    "bevel" => Self::Bevel,
    "miter-clip" => Self::MiterClip,
});
keywords!(impl Direction { "ltr" => Self::LeftToRight, "rtl" => Self::RightToLeft });
keywords!(impl Sampling {
    "auto" | "optimizeQuality" | "high-quality" | "-webkit-optimize-contrast" => Self::Bicubic,
    "smooth" => Self::Bilinear,
    "optimizeSpeed" | "crisp-edges" | "pixelated" | "-moz-crisp-edges" => Self::Nearest,
});
keywords!(impl Blend {
    "normal" => Self::Normal,
    "multiply" => Self::Multiply,
    "screen" => Self::Screen,
    "overlay" => Self::Overlay,
    "darken" => Self::Darken,
    "lighten" => Self::Lighten,
    "color-dodge" => Self::ColorDodge,
    "color-burn" => Self::ColorBurn,
    "hard-light" => Self::HardLight,
    "soft-light" => Self::SoftLight,
    "difference" => Self::Difference,
    "exclusion" => Self::Exclusion,
    "hue" => Self::Hue,
    "saturation" => Self::Saturation,
    "color" => Self::Color,
    "luminosity" => Self::Luminosity,
    "plus-lighter" => Self::PlusLighter,
});

keywords!(enum Visibility { "visible" => Visible, "hidden" | "collapse" => Hidden });
keywords!(enum ShapeRendering { "auto" | "geometricPrecision" => Smooth, "crispEdges" | "optimizeSpeed" => Crisp });
keywords!(enum ColorInterpolation { "auto" | "sRGB" => Srgb, "linearRGB" => LinearRgb });
keywords!(enum Isolation { "auto" => Auto, "isolate" => Isolate });
keywords!(enum MaskType { "luminance" => Luminance, "alpha" => Alpha });
keywords!(enum VectorEffect { "none" => None, "non-scaling-stroke" => NonScalingStroke });

impl VectorEffect {
    pub fn apply(self, pen: Stroke) -> Stroke {
        if self == Self::NonScalingStroke { pen.non_scaling() } else { pen }
    }
}

keywords!(enum Overflow {
    "visible" => Visible,
    "auto" => Auto,
    "hidden" | "scroll" | "clip" => Hidden,
});
keywords!(
    /// The box that percentages in a transform or a basic shape refer to.
    enum ReferenceBox {
        "view-box" => View,
        "fill-box" | "content-box" | "padding-box" => Fill,
        "stroke-box" | "border-box" | "margin-box" => Stroke,
    }
);
keywords!(
    /// What the coordinates of a gradient, pattern, clip, mask or filter are relative to.
    enum Units { "userSpaceOnUse" => UserSpace, "objectBoundingBox" => BoundingBox }
);
keywords!(enum Display {
    "inline" => Inline,
    "none" => None,
    "block" | "table-caption" | "-webkit-box" => Block,
    "flow-root" => FlowRoot,
    "inline-block" => InlineBlock,
    "flex" | "-webkit-flex" => Flex,
    "inline-flex" => InlineFlex,
    "grid" | "inline-grid" => Grid,
    "list-item" => ListItem,
    "contents" => Contents,
    "table" => Table,
    "inline-table" => InlineTable,
    "table-row-group" | "table-header-group" | "table-footer-group" => TableRowGroup,
    "table-row" => TableRow,
    "table-cell" => TableCell,
    "table-column" | "table-column-group" => TableColumn,
});

keywords!(enum TextAnchor { "start" => Start, "middle" => Middle, "end" => End });
keywords!(enum WritingMode {
    "horizontal-tb" | "lr" | "lr-tb" | "rl" | "rl-tb" => Horizontal,
    "vertical-rl" | "tb" | "tb-rl" => VerticalRightToLeft,
    "vertical-lr" => VerticalLeftToRight,
});
keywords!(enum TextOrientation { "mixed" => Mixed, "upright" => Upright, "sideways" => Sideways });
keywords!(enum UnicodeBidi {
    "normal" => Normal,
    "embed" => Embed,
    "isolate" => Isolate,
    "bidi-override" | "isolate-override" => Override,
    "plaintext" => Plaintext,
});
keywords!(enum Baseline {
    "auto" | "baseline" | "no-change" | "use-script" | "reset-size" => Auto,
    // Chromium does not know the last two, and so leaves text on its usual baseline.
    "alphabetic" | "text-top" | "text-bottom" => Alphabetic,
    "middle" => Middle,
    "central" => Central,
    "hanging" => Hanging,
    "mathematical" => Mathematical,
    "text-before-edge" | "before-edge" => Top,
    "text-after-edge" | "after-edge" | "ideographic" => Bottom,
});
keywords!(enum TextTransform {
    "none" => None,
    "uppercase" => Uppercase,
    "lowercase" => Lowercase,
    "capitalize" => Capitalize,
});
keywords!(enum WhiteSpace {
    "normal" | "collapse" => Normal,
    "nowrap" => NoWrap,
    "pre" => Pre,
    "pre-wrap" | "preserve" | "preserve-spaces" => PreWrap,
    "pre-line" | "preserve-breaks" => PreLine,
    "break-spaces" => BreakSpaces,
});

impl WhiteSpace {
    pub fn collapses_spaces(self) -> bool {
        matches!(self, Self::Normal | Self::NoWrap | Self::PreLine)
    }

    pub fn keeps_newlines(self) -> bool {
        !matches!(self, Self::Normal | Self::NoWrap)
    }

    pub fn wraps(self) -> bool {
        !matches!(self, Self::NoWrap | Self::Pre)
    }
}

/// What matters to a still image of the `animation` property.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Animation {
    pub is_set: bool,
    /// True if the element keeps the animation's last state for ever.
    pub is_lasting: bool,
}

impl Parse for Animation {
    fn parse(input: &mut Input, context: &Context) -> Option<Self> {
        let start = input.position();
        let IsSet(is_set) = IsSet::parse(input, context)?;
        let is_lasting = input.slice_from(start).split([' ', ',']).any(|word| matches!(word, "forwards" | "both"));
        Some(Self { is_set, is_lasting })
    }
}

/// Whether the value is anything but `none`, for a property whose details do not matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct IsSet(pub bool);

impl Parse for IsSet {
    fn parse(input: &mut Input, _: &Context) -> Option<Self> {
        let is_unset = ["none", "initial", "unset", "inherit"].iter().any(|keyword| input.keyword(keyword));
        input.skip_rest();
        Some(Self(!is_unset))
    }
}
