//! Why a scene could not be drawn.

/// The reason why drawing failed: an invalid scene, view or surface, a device failure, or one of the
/// [`Limits`](crate::Limits).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The scene, the view or the surface is invalid.
    #[error(transparent)]
    Scene(#[from] drypoint_scene::Error),
    /// Each transform is finite, but together they move a shape beyond the range of `f64`.
    #[error("a shape's coordinates overflow under its transform and the view")]
    Overflow,
    /// The [`Cancel`](drypoint_scene::Cancel) token stopped the drawing.
    #[error(transparent)]
    Cancelled(#[from] drypoint_scene::Cancelled),
    /// See [`Limits::work`](crate::Limits::work).
    #[error("the image needs more than the limit of {limit} units of work")]
    Work {
        /// The limit for an image of this size.
        limit: u64,
    },
    /// See [`Limits::dashes`](crate::Limits::dashes).
    #[error("the image has more than the limit of {limit} dashes in view")]
    Dashes {
        /// The limit.
        limit: u64,
    },
    /// See [`Limits::geometry_bytes`](crate::Limits::geometry_bytes).
    #[error("the outlines in one row of the image need more than the limit of {} MiB", limit >> 20)]
    Geometry {
        /// The limit, in bytes.
        limit: u64,
    },
    /// The system refused memory for outlines that are within the limits. With a lower
    /// [`Limits::geometry_bytes`](crate::Limits::geometry_bytes), fewer rows are drawn at a time.
    #[error("there is not enough memory for the image's outlines")]
    OutOfMemory,
    /// See [`Limits::texture_bytes`](crate::Limits::texture_bytes).
    #[error("the filters, patterns and images in one row of the output need more than the limit of {} MiB", limit >> 20)]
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
    /// A device failed, or is too small for the job.
    #[cfg(feature = "gpu")]
    #[error(transparent)]
    Device(DeviceError),
    /// The image needs more loop iterations than the driver allows in one kernel.
    #[cfg(feature = "gpu")]
    #[error(
        "{driver} ends a kernel's loops after {iterations} iterations, and one tile of this picture needs more: \
         upgrade Mesa, or draw on another device"
    )]
    LoopCap {
        /// The driver's name and version.
        driver: String,
        /// The driver's limit on loop iterations.
        iterations: u32,
    },
    /// A tensor's element type and shape match no [`Format`](crate::gpu::Format).
    #[cfg(feature = "gpu")]
    #[error("a surface is u8 or f32 of shape (H, W, 4), or f32 of shape (H, W), not {element} of shape {shape:?}")]
    NotASurface {
        /// The tensor's element.
        element: drypoint_device::Element,
        /// The tensor's shape.
        shape: Vec<usize>,
    },
    /// A surface was read as pixels of another format.
    #[cfg(feature = "gpu")]
    #[error("the surface holds {format:?}, not {asked:?}")]
    WrongFormat {
        /// The surface's format.
        format: crate::tensor_format::Format,
        /// The format that was requested.
        asked: crate::tensor_format::Format,
    },
}

/// A device's error. It is shared by all the surfaces whose frames failed because of it, and is equal only to its own
/// clones.
#[cfg(feature = "gpu")]
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct DeviceError(pub std::sync::Arc<drypoint_device::Error>);

#[cfg(feature = "gpu")]
impl PartialEq for DeviceError {
    fn eq(&self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&self.0, &other.0)
    }
}

#[cfg(feature = "gpu")]
impl From<drypoint_device::Error> for Error {
    fn from(error: drypoint_device::Error) -> Self {
        Self::Device(DeviceError(error.into()))
    }
}
