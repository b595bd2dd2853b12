//! Every property, with its type, its initial value and whether it is inherited.

use std::rc::Rc;
use std::sync::Arc;

use drypoint_scene::{Blend, Cap, Color, FillRule, Join, Sampling};
use drypoint_text::{Direction, FontStyle};
use taffy::{AlignContent, AlignItems, BoxSizing, FlexDirection, FlexWrap};

use super::variables::Variables;
use crate::dom::ElementId;
use crate::values::*;

/// Declares the properties in groups. An element shares a group with its parent, or with the initial style, until it
/// changes one of its values. A property marked `attribute` can also be set by a presentation attribute of SVG.
macro_rules! properties {
    ($($(#[$doc:meta])* $group:ident: $Group:ident, inherited = $inherited:literal {
        $($kind:ident $($name:literal)|+ $Variant:ident $field:ident: $Type:ty = $initial:expr;)+
    })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Property { $($($Variant,)+)+ }

        $($(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) struct $Group { $(pub $field: $Type,)+ })+

        /// The computed values of one element.
        #[derive(Clone)]
        pub(crate) struct Style {
            $(pub $group: Rc<$Group>,)+
            pub ambient: Rc<Ambient>,
        }

        impl Style {
            pub fn initial() -> Self {
                Self { $($group: Rc::new($Group { $($field: $initial,)+ }),)+ ambient: Rc::default() }
            }

            /// The style of a child that declares nothing.
            #[inline]
            pub fn inherit(&self, initial: &Self) -> Self {
                Self { $($group: if $inherited { self } else { initial }.$group.clone(),)+ ambient: self.ambient.clone() }
            }

            /// True if both point to the same groups of values, which is a quick proof that they are equal.
            pub fn shares_all_with(&self, other: &Self) -> bool {
                $(Rc::ptr_eq(&self.$group, &other.$group) &&)+ Rc::ptr_eq(&self.ambient, &other.ambient)
            }
        }

        impl Property {
            /// The property with this name, which is in lower case.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($($($name)|+ => Some(Self::$Variant),)+)+
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self { $($(Self::$Variant => [$($name),+][0],)+)+ }
            }

            pub fn is_inherited(self) -> bool {
                match self { $($(Self::$Variant)|+ => $inherited,)+ }
            }

            pub fn is_attribute(self) -> bool {
                match self { $($(Self::$Variant => properties!(@is_attribute $kind),)+)+ }
            }

            /// Sets this property from `text`. If that is invalid, it gives false and leaves `style` as it was.
            pub fn apply(self, text: &str, style: &mut Style, context: &Context) -> bool {
                match self {
                    $($(Self::$Variant => {
                        let Some(value) = parse::<$Type>(text, context) else { return false };
                        if style.$group.$field != value {
                            Rc::make_mut(&mut style.$group).$field = value;
                        }
                    })+)+
                }
                true
            }

            pub fn copy(self, from: &Style, to: &mut Style) {
                match self {
                    $($(Self::$Variant => if to.$group.$field != from.$group.$field {
                        Rc::make_mut(&mut to.$group).$field.clone_from(&from.$group.$field);
                    })+)+
                }
            }
        }
    };
    (@is_attribute attribute) => { true };
    (@is_attribute css) => { false };
}

/// What an element inherits apart from its properties.
#[derive(Clone, Default)]
pub(crate) struct Ambient {
    pub variables: Option<Rc<Variables>>,
    pub language: Option<Arc<str>>,
    /// The nearest element that asks for a line under its text, over it and through it.
    pub decorators: [Option<Rc<Decorator>>; 3],
    /// Inside a `<use>`, the element that it copies. This is set only if a rule could then match differently.
    pub copy_root: Option<ElementId>,
    /// True for `::before` and `::after`, whose text is their `content` property.
    pub is_pseudo_element: bool,
}

/// An element that decorates all the text inside it, in its own paint.
pub(crate) struct Decorator {
    pub painting: Rc<Painting>,
    pub color: Color,
    pub line_style: LineStyle,
    /// In pixels, unless it is left to the font.
    pub thickness: Option<f64>,
}

const BLACK: ColorValue = ColorValue::Color(Color::BLACK);
const OPAQUE: Opacity = Opacity(1.0);
const AUTO: OrAuto<Length> = OrAuto(None);
const NO_MARGIN: OrAuto<Length> = OrAuto(Some(Length::ZERO));
const NO_EXTENT: Extent = Extent(Length::ZERO);
const MEDIUM_BORDER: BorderWidth = BorderWidth(3.0);

properties! {
    /// How shapes and glyphs are painted.
    painting: Painting, inherited = true {
        attribute "color" Color color: CurrentColor = CurrentColor(Color::BLACK);
        css "color-scheme" ColorScheme color_scheme: ColorSchemes = ColorSchemes::default();
        attribute "fill" Fill fill: Paint = Paint::Color(BLACK);
        attribute "fill-opacity" FillOpacity fill_opacity: Opacity = OPAQUE;
        attribute "fill-rule" FillRule fill_rule: FillRule = FillRule::NonZero;
        attribute "clip-rule" ClipRule clip_rule: FillRule = FillRule::NonZero;
        attribute "stroke" Stroke stroke: Paint = Paint::None;
        attribute "stroke-opacity" StrokeOpacity stroke_opacity: Opacity = OPAQUE;
        attribute "stroke-width" StrokeWidth stroke_width: Extent = Extent(Length::pixels(1.0));
        attribute "stroke-linecap" StrokeCap stroke_cap: Cap = Cap::Butt;
        attribute "stroke-linejoin" StrokeJoin stroke_join: Join = Join::Miter;
        attribute "stroke-miterlimit" MiterLimit miter_limit: f64 = 4.0;
        attribute "stroke-dasharray" Dashes dashes: Option<Dashes> = None;
        attribute "stroke-dashoffset" DashOffset dash_offset: Length = Length::ZERO;
        attribute "paint-order" PaintOrder paint_order: PaintOrder = PaintOrder::NORMAL;
        attribute "shape-rendering" ShapeRendering shape_rendering: ShapeRendering = ShapeRendering::Smooth;
        attribute "image-rendering" ImageRendering image_rendering: Sampling = Sampling::Bicubic;
        attribute "visibility" Visibility visibility: Visibility = Visibility::Visible;
        attribute "color-interpolation" Interpolation interpolation: ColorInterpolation = ColorInterpolation::Srgb;
        attribute "color-interpolation-filters" FilterInterpolation
            filter_interpolation: ColorInterpolation = ColorInterpolation::LinearRgb;
    }
    /// The markers at the vertices of shapes.
    markers: Markers, inherited = true {
        attribute "marker-start" MarkerStart start: Option<Link> = None;
        attribute "marker-mid" MarkerMid middle: Option<Link> = None;
        attribute "marker-end" MarkerEnd end: Option<Link> = None;
    }
    /// All that chooses a font or changes how it shapes text.
    font: Font, inherited = true {
        attribute "font-family" FontFamily families: FontFamilies = FontFamilies::default();
        attribute "font-size" FontSize size: FontSize = FontSize { pixels: 16.0, is_medium: true };
        attribute "font-size-adjust" FontSizeAdjust size_adjust: FontSizeAdjust = None;
        attribute "font-weight" FontWeight weight: FontWeight = FontWeight(400.0);
        attribute "font-stretch" FontStretch stretch: FontStretch = FontStretch(100.0);
        attribute "font-style" FontStyle style: FontStyle = FontStyle::Normal;
        css "font-variant-caps" FontCaps caps: FontCaps = FontCaps::Normal;
        css "font-variant-ligatures" FontLigatures ligatures: OrAuto<FontVariants> = OrAuto(None);
        css "font-variant-numeric" FontNumerals numerals: OrAuto<FontVariants> = OrAuto(None);
        css "font-variant-east-asian" FontEastAsian east_asian: OrAuto<FontVariants> = OrAuto(None);
        css "font-kerning" FontKerning kerning: FontKerning = FontKerning::Normal;
        css "font-feature-settings" FontFeatures features: OrAuto<FontSettings> = OrAuto(None);
        css "font-variation-settings" FontVariations variations: OrAuto<FontSettings> = OrAuto(None);
        attribute "letter-spacing" LetterSpacing letter_spacing: OrAuto<Length> = AUTO;
    }
    /// How text is laid out.
    text: Text, inherited = true {
        attribute "word-spacing" WordSpacing word_spacing: OrAuto<Length> = AUTO;
        attribute "text-anchor" TextAnchor anchor: TextAnchor = TextAnchor::Start;
        attribute "dominant-baseline" DominantBaseline dominant_baseline: Baseline = Baseline::Auto;
        attribute "direction" Direction direction: Direction = Direction::LeftToRight;
        attribute "writing-mode" WritingMode writing_mode: WritingMode = WritingMode::Horizontal;
        css "text-orientation" TextOrientation orientation: TextOrientation = TextOrientation::Mixed;
        css "white-space" | "white-space-collapse" WhiteSpace white_space: WhiteSpace = WhiteSpace::Normal;
        css "text-transform" TextTransform transform: TextTransform = TextTransform::None;
        css "text-shadow" TextShadow shadows: Option<Rc<[Shadow]>> = None;
        css "line-height" LineHeight line_height: LineHeight = LineHeight::Normal;
        css "text-align" TextAlign align: TextAlign = TextAlign::Start;
        css "text-indent" TextIndent indent: Length = Length::ZERO;
        css "overflow-wrap" | "word-wrap" OverflowWrap overflow_wrap: WordBreak = WordBreak::Never;
        css "word-break" WordBreak word_break: WordBreak = WordBreak::Never;
        css "list-style-type" ListStyle list_style: ListStyle = ListStyle::Disc;
        css "list-style-position" ListPosition list_position: ListPosition = ListPosition::Outside;
        css "border-collapse" BorderCollapse border_collapse: BorderCollapse = BorderCollapse::Separate;
        css "border-spacing" BorderSpacing border_spacing: CornerRadius = CornerRadius::default();
    }
    /// What applies to an element as a whole.
    effects: Effects, inherited = false {
        attribute "display" Display display: Display = Display::Inline;
        attribute "opacity" Opacity opacity: Opacity = OPAQUE;
        attribute "clip-path" ClipPath clip_path: Option<ClipPath> = None;
        attribute "mask" | "mask-image" Mask mask: Option<Link> = None;
        attribute "filter" Filter filter: Option<FilterList> = None;
        css "mix-blend-mode" Blend blend: Blend = Blend::Normal;
        css "isolation" Isolation isolation: Isolation = Isolation::Auto;
        attribute "enable-background" EnableBackground backdrop: Backdrop = Backdrop::Accumulate;
        attribute "clip" Clip clip: OrAuto<ClipInsets> = OrAuto(None);
        attribute "overflow" | "overflow-x" | "overflow-y" Overflow overflow: Overflow = Overflow::Visible;
        attribute "vector-effect" VectorEffect vector_effect: VectorEffect = VectorEffect::None;
        css "animation" | "animation-name" | "animation-fill-mode" Animation animation: Animation = Animation::default();
    }
    /// The `transform` property takes the place of the attribute, so it is `None` only where CSS does not set it.
    transforms: Transforms, inherited = false {
        css "transform" | "-webkit-transform" Transform transform: OrAuto<Transform> = OrAuto(None);
        attribute "transform-origin" | "-webkit-transform-origin" TransformOrigin origin: OrAuto<Position> = OrAuto(None);
        css "transform-box" TransformBox reference: ReferenceBox = ReferenceBox::View;
        css "translate" Translate translate: Option<Translate> = None;
        css "rotate" Rotate rotate: Option<Angle> = None;
        css "scale" Scale scale: Option<Scale> = None;
    }
    /// Each of these takes the place of the attribute of the same name.
    geometry: Geometry, inherited = false {
        css "x" X x: OrAuto<Length> = AUTO;
        css "y" Y y: OrAuto<Length> = AUTO;
        css "cx" CenterX center_x: OrAuto<Length> = AUTO;
        css "cy" CenterY center_y: OrAuto<Length> = AUTO;
        css "r" Radius radius: OrAuto<Length> = AUTO;
        css "rx" RadiusX radius_x: OrAuto<Length> = AUTO;
        css "ry" RadiusY radius_y: OrAuto<Length> = AUTO;
        css "width" | "inline-size" Width width: BoxSize = BoxSize::Auto;
        css "height" | "block-size" Height height: BoxSize = BoxSize::Auto;
        css "d" PathData path: Option<PathString> = None;
    }
    /// What only stops, filter primitives, masks and spans of text have.
    details: Details, inherited = false {
        attribute "stop-color" StopColor stop_color: ColorValue = BLACK;
        attribute "stop-opacity" StopOpacity stop_opacity: Opacity = OPAQUE;
        attribute "flood-color" FloodColor flood_color: ColorValue = BLACK;
        attribute "flood-opacity" FloodOpacity flood_opacity: Opacity = OPAQUE;
        attribute "lighting-color" LightingColor lighting_color: ColorValue = ColorValue::Color(Color::WHITE);
        attribute "mask-type" MaskType mask_type: MaskType = MaskType::Luminance;
        attribute "alignment-baseline" AlignmentBaseline alignment_baseline: Baseline = Baseline::Auto;
        attribute "baseline-shift" BaselineShift baseline_shift: VerticalAlign = VerticalAlign::BASELINE;
        attribute "unicode-bidi" UnicodeBidi unicode_bidi: UnicodeBidi = UnicodeBidi::Normal;
        css "vertical-align" VerticalAlign vertical_align: VerticalAlign = VerticalAlign::BASELINE;
        css "text-decoration-line" DecorationLines decoration_lines: DecorationLines = DecorationLines::default();
        css "text-decoration-color" DecorationColor decoration_color: ColorValue = ColorValue::Current;
        css "text-decoration-thickness" DecorationThickness decoration_thickness: OrAuto<Extent> = OrAuto(None);
        css "text-decoration-style" DecorationStyle decoration_style: LineStyle = LineStyle::Solid;
    }
    /// Where an HTML box goes.
    layout: Layout, inherited = false {
        css "box-sizing" BoxSizing box_sizing: BoxSizing = BoxSizing::ContentBox;
        css "position" Position position: taffy::Position = taffy::Position::Static;
        css "float" Float floats: IsSet = IsSet(false);
        css "z-index" ZIndex z_index: OrAuto<f64> = OrAuto(None);
        css "content" Content content: OrAuto<Option<GeneratedText>> = OrAuto(None);
        css "text-overflow" TextOverflow text_overflow: TextOverflow = TextOverflow::Clip;
        css "top" Top top: OrAuto<Length> = AUTO;
        css "right" Right right: OrAuto<Length> = AUTO;
        css "bottom" Bottom bottom: OrAuto<Length> = AUTO;
        css "left" Left left: OrAuto<Length> = AUTO;
        css "min-width" | "min-inline-size" MinWidth min_width: BoxSize = BoxSize::Auto;
        css "min-height" MinHeight min_height: BoxSize = BoxSize::Auto;
        css "max-width" | "max-inline-size" MaxWidth max_width: BoxSize = BoxSize::Auto;
        css "max-height" MaxHeight max_height: BoxSize = BoxSize::Auto;
        css "margin-top" | "margin-block-start" MarginTop margin_top: OrAuto<Length> = NO_MARGIN;
        css "margin-right" | "margin-inline-end" MarginRight margin_right: OrAuto<Length> = NO_MARGIN;
        css "margin-bottom" | "margin-block-end" MarginBottom margin_bottom: OrAuto<Length> = NO_MARGIN;
        css "margin-left" | "margin-inline-start" MarginLeft margin_left: OrAuto<Length> = NO_MARGIN;
        css "padding-top" | "padding-block-start" PaddingTop padding_top: Extent = NO_EXTENT;
        css "padding-right" | "padding-inline-end" PaddingRight padding_right: Extent = NO_EXTENT;
        css "padding-bottom" | "padding-block-end" PaddingBottom padding_bottom: Extent = NO_EXTENT;
        css "padding-left" | "padding-inline-start" PaddingLeft padding_left: Extent = NO_EXTENT;
        css "flex-direction" FlexDirection flex_direction: FlexDirection = FlexDirection::Row;
        css "flex-wrap" FlexWrap flex_wrap: FlexWrap = FlexWrap::NoWrap;
        css "flex-grow" FlexGrow flex_grow: f64 = 0.0;
        css "flex-shrink" FlexShrink flex_shrink: f64 = 1.0;
        css "flex-basis" FlexBasis flex_basis: BoxSize = BoxSize::Auto;
        css "align-items" AlignItems align_items: Aligned<AlignItems> = Aligned::new(AlignItems::NORMAL);
        css "align-self" AlignSelf align_self: OrAuto<Aligned<AlignItems>> = OrAuto(None);
        css "align-content" AlignContent align_content: Aligned<AlignContent> = Aligned::new(AlignContent::NORMAL);
        css "justify-content" JustifyContent justify_content: Aligned<AlignContent> = Aligned::new(AlignContent::NORMAL);
        css "row-gap" RowGap row_gap: OrAuto<Extent> = OrAuto(None);
        css "column-gap" ColumnGap column_gap: OrAuto<Extent> = OrAuto(None);
    }
    /// How an HTML box looks. The root element's background colour is the page's.
    frame: Frame, inherited = false {
        css "background-color" BackgroundColor background_color: ColorValue = ColorValue::Color(Color::TRANSPARENT);
        css "background-image" BackgroundImage background_images: Option<Rc<[CssGradient]>> = None;
        css "background-repeat" BackgroundKeyword background_keyword: BackgroundKeyword = BackgroundKeyword::Any;
        css "box-shadow" BoxShadow shadows: Option<Rc<[Shadow]>> = None;
        css "border-radius" BorderRadius radii: CornerRadii = CornerRadii::default();
        css "border-top-width" BorderTopWidth top_width: BorderWidth = MEDIUM_BORDER;
        css "border-right-width" BorderRightWidth right_width: BorderWidth = MEDIUM_BORDER;
        css "border-bottom-width" BorderBottomWidth bottom_width: BorderWidth = MEDIUM_BORDER;
        css "border-left-width" BorderLeftWidth left_width: BorderWidth = MEDIUM_BORDER;
        css "border-top-style" BorderTopStyle top_style: LineStyle = LineStyle::None;
        css "border-right-style" BorderRightStyle right_style: LineStyle = LineStyle::None;
        css "border-bottom-style" BorderBottomStyle bottom_style: LineStyle = LineStyle::None;
        css "border-left-style" BorderLeftStyle left_style: LineStyle = LineStyle::None;
        css "border-top-color" BorderTopColor top_color: ColorValue = ColorValue::Current;
        css "border-right-color" BorderRightColor right_color: ColorValue = ColorValue::Current;
        css "border-bottom-color" BorderBottomColor bottom_color: ColorValue = ColorValue::Current;
        css "border-left-color" BorderLeftColor left_color: ColorValue = ColorValue::Current;
    }
}

/// The order in which properties are computed, since the values of each phase are relative to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Variables,
    Font,
    Color,
    Rest,
}

impl Property {
    pub fn phase(self) -> Phase {
        match self {
            Self::FontFamily | Self::FontSize | Self::FontWeight | Self::FontStretch | Self::FontStyle => Phase::Font,
            Self::ColorScheme => Phase::Font,
            Self::Color => Phase::Color,
            _ => Phase::Rest,
        }
    }

    /// Whether a bare number is a length even in a style sheet, as it is for the properties that SVG brought to CSS.
    pub fn always_allows_unitless(self) -> bool {
        use Property::*;
        matches!(
            self,
            StrokeWidth | Dashes | DashOffset | BaselineShift | X | Y | CenterX | CenterY | Radius | RadiusX | RadiusY
        )
    }

    /// What its percentages refer to.
    pub fn axis(self) -> Axis {
        use Property::*;
        match self {
            X | CenterX | RadiusX | Width | MinWidth | MaxWidth => Axis::X,
            Y | CenterY | RadiusY | Height | MinHeight | MaxHeight => Axis::Y,
            _ => Axis::Diagonal,
        }
    }
}

impl Style {
    pub fn color(&self) -> Color {
        self.painting.color.0
    }

    pub fn is_visible(&self) -> bool {
        self.painting.visibility == Visibility::Visible
    }
}

impl Font {
    /// The font size in pixels.
    pub fn pixels(&self) -> f64 {
        use drypoint_text::{Family, GenericFamily};
        const MONOSPACE_SCALE: f64 = 13.0 / 16.0;
        let is_small = self.size.is_medium && self.families.0[..] == [Family::Generic(GenericFamily::Monospace)];
        self.size.pixels * if is_small { MONOSPACE_SCALE } else { 1.0 }
    }
}
