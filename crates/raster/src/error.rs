//! Why a scene could not be drawn.

/// A scene, view or surface that cannot be drawn, or a job past one of the [`Limits`](crate::Limits).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scene, the view or the surface is at fault.
    #[error(transparent)]
    Scene(#[from] drypoint_scene::Error),
    /// The transforms, each finite, take a shape beyond the range of `f64`.
    #[error("a shape's coordinates overflow under its transform and the view")]
    Overflow,
    /// See [`Limits::dashes`](crate::Limits::dashes).
    #[error("the picture has more than the limit of {limit} dashes in view")]
    Dashes {
        /// The limit.
        limit: u64,
    },
    /// See [`Limits::geometry_bytes`](crate::Limits::geometry_bytes).
    #[error("the outlines in one row of the picture need more than the limit of {} MiB", limit >> 20)]
    Geometry {
        /// The limit, in bytes.
        limit: u64,
    },
    /// See [`Limits::texture_bytes`](crate::Limits::texture_bytes).
    #[error("the filters, patterns and images in one row of the picture need more than the limit of {} MiB", limit >> 20)]
    Textures {
        /// The limit, in bytes.
        limit: u64,
    },
    /// See [`Limits::layer_depth`](crate::Limits::layer_depth).
    #[error("layers, clips and masks are nested {depth} deep, past the limit of {limit}")]
    LayerDepth {
        /// How deep they are nested.
        depth: usize,
        /// The limit.
        limit: usize,
    },
}
