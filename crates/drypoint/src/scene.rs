//! Everything that a [`Scene`] is built from. The most used names are also at the root of the crate.
//!
//! - Every number in a scene is finite. A call that is given NaN or an infinity fails, and draws nothing.
//! - Coordinates are `f64`, with y growing downwards. Pixel (x, y) is the square from (x, y) to (x + 1, y + 1).
//! - Colours are sRGB with straight alpha, and are blended without conversion, as in SVG. Surfaces are premultiplied.

pub use drypoint_scene::{
    Antialias, Blend, Cancel, Cancelled, Cap, Color, Effects, Error, Fill, FillRule, Gradient, GradientShape, Image,
    ItemBuilder, ItemStyle, Join, Layer, Marker, Mask, Outline, Paint, PathId, Pattern, PerItem, Pixel, PolygonError,
    Polygons, Rgba8, RgbaF32, Ring, Sampling, Scene, Shadow, Spread, Stop, Stroke, Style, Surface, SurfaceMut, View,
    polyline,
};

/// The SVG filter graphs that [`Scene::draw_filtered`] takes. For a blur or a shadow, [`Effects`] is simpler.
///
/// These are plain descriptions from the `filtra_types` crate, named after the elements of the SVG specification.
pub mod filter {
    pub use drypoint_scene::filter::{
        Blend, BlendMode, Color, ColorChannel, ColorInterpolation, ColorMatrix, ComponentTransfer, Composite,
        CompositeOperator, ConvolveMatrix, DiffuseLighting, DisplacementMap, DistantLight, DropShadow, EdgeMode,
        Filter, FilterFunction, Flood, GaussianBlur, Input, LightSource, Merge, Morphology, MorphologyOperator, Node,
        Offset, PointLight, Primitive, Rect, SpecularLighting, SpotLight, Subregion, Tile, TransferFunction,
        Turbulence, TurbulenceType,
    };
}
