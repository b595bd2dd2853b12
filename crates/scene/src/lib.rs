//! What Drypoint draws: paths, strokes, paints and layers, and the surfaces that take the pixels.
//!
//! A [`Scene`] is built once and drawn any number of times, by either engine, under different [`View`]s. Geometry is
//! [`kurbo`]'s: any [`kurbo::Shape`] can be filled, stroked or used as a clip.
//!
//! Invariants that the engines rely on:
//!
//! - Every number in a scene is finite. A call that would break this fails and leaves the scene as it was.
//! - Coordinates are kept in `f64`, with y growing downwards. Pixel (x, y) is the square from (x, y) to (x + 1, y + 1).
//! - Colours are sRGB with straight alpha, and are blended as they are, as SVG does. Surfaces are premultiplied.
//!
//! ```
//! use drypoint_scene::kurbo::{Affine, Circle, Line, Rect};
//! use drypoint_scene::{Cap, Color, Fill, Gradient, Scene, Stroke};
//!
//! let mut scene = Scene::new();
//! let sky = Gradient::linear((0.0, 0.0), (0.0, 100.0), [(0.0, Color::rgb8(20, 40, 90)), (1.0, Color::WHITE)]);
//! scene.fill(&Rect::new(0.0, 0.0, 100.0, 100.0), sky)?;
//!
//! scene.push_clip(&Circle::new((50.0, 50.0), 40.0), Fill::NON_ZERO)?;
//! scene.set_transform(Affine::rotate(0.1))?;
//! let pen = Stroke::new(8.0).with_cap(Cap::Round).with_dashes(0.0, [1.0, 12.0]);
//! scene.stroke(&Line::new((0.0, 50.0), (100.0, 50.0)), pen, Color::BLACK)?;
//! scene.pop_layer()?;
//!
//! assert_eq!(scene.bounds(), Some(Rect::new(0.0, 0.0, 100.0, 100.0)));
//! # Ok::<(), drypoint_scene::Error>(())
//! ```

#![forbid(unsafe_code)]

mod append;
mod arrays;
mod bounds;
mod cancel;
mod color;
mod command;
mod draw;
mod effects;
pub mod encoding;
mod error;
mod gradient;
mod image;
mod index;
mod layer;
mod marker;
mod notes;
mod paint;
mod path;
mod path_id;
mod polygon_outline;
mod polygons;
mod retracing;
mod scene;
mod style;
mod surface;
mod view;

pub use arrays::{ItemStyle, PerItem, polyline};
pub use cancel::{Cancel, Cancelled};
pub use color::Color;
pub use draw::Outline;
pub use effects::{Effects, Shadow};
pub use error::Error;
/// The description of SVG filter graphs that [`Scene::draw_filtered`] takes.
pub use filtra_types as filter;
pub use gradient::{Gradient, GradientShape, Spread, Stop};
pub use image::{Image, Sampling};
pub use kurbo::{self, Cap};
pub use layer::{Blend, Layer, Mask, PorterDuff};
pub use marker::Marker;
pub use paint::Paint;
pub use path_id::PathId;
pub use polygons::{ItemBuilder, PolygonError, Polygons, Ring};
pub use scene::{Pattern, Scene};
pub use style::{Fill, FillRule, Join, Stroke, Style};
pub use surface::{Pixel, Rgba8, RgbaF32, Surface, SurfaceMut};
pub use view::{Antialias, View};
