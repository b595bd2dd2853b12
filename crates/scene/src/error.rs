//! Why a scene or a surface could not be built.

/// The value of `Scene::MAX_NESTING`, which an error message names.
pub(crate) const MAX_NESTING: usize = 100;

/// Invalid input to a [`Scene`](crate::Scene) or a surface.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path holds NaN or an infinity.
    #[error("element {element} of the path has a coordinate that is not finite: ({x}, {y})")]
    Coordinate {
        /// The place of the element in the path, from 0.
        element: usize,
        /// The x of the point at fault.
        x: f64,
        /// The y of the point at fault.
        y: f64,
    },
    /// A number is outside its range.
    #[error("{what} must be {expected}, not {value}")]
    Value {
        /// What the number is.
        what: &'static str,
        /// Its range.
        expected: &'static str,
        /// What was given.
        value: f64,
    },
    /// A call that draws many items was given a list of values whose length is not the number of items.
    #[error("there are {given} {what} for {items} items: give one, or one for each")]
    Count {
        /// What the values are.
        what: &'static str,
        /// How many there are.
        given: usize,
        /// How many items there are.
        items: usize,
    },
    /// A [`PathId`](crate::PathId) comes from another scene, or from before this scene was cleared.
    #[error("the path was not added to this scene")]
    UnknownPath,
    /// The named method was called with no layer open.
    #[error("{0} needs an open layer: call push_layer first")]
    NoOpenLayer(&'static str),
    /// A scene was used with layers still open.
    #[error("the scene has {0} open layer(s): call pop_layer for each")]
    OpenLayers(usize),
    /// Patterns and filters are nested deeper than [`Scene::MAX_NESTING`](crate::Scene::MAX_NESTING).
    #[error("patterns and filters are nested past the limit of {MAX_NESTING} deep")]
    Nesting,
    /// A scene's arrays outgrew their 32-bit indices.
    #[error("a scene holds at most {} points and as many commands", u32::MAX)]
    TooLarge,
    /// The pixels of a surface could not be allocated.
    #[error("not enough memory for a surface of {width}x{height} pixels")]
    OutOfMemory {
        /// The width in pixels.
        width: u32,
        /// The height in pixels.
        height: u32,
    },
    /// A slice of pixels does not match its stated size.
    #[error("{length} pixels do not hold {height} rows of {width} pixels that start {stride} pixels apart")]
    Layout {
        /// Pixels given.
        length: usize,
        /// The width in pixels.
        width: u32,
        /// The height in pixels.
        height: u32,
        /// Pixels from the start of one row to the start of the next.
        stride: usize,
    },
}

/// Checks that all of `values` are finite.
pub(crate) fn finite(what: &'static str, values: impl IntoIterator<Item = f64>) -> Result<(), Error> {
    check(what, "finite", values, f64::is_finite)
}

/// Checks that all of `values` are finite and not negative.
pub(crate) fn length(what: &'static str, values: impl IntoIterator<Item = f64>) -> Result<(), Error> {
    check(what, "finite and not negative", values, |value| value.is_finite() && value >= 0.0)
}

/// Checks that all of `values` are between 0 and 1.
pub(crate) fn fraction(what: &'static str, values: impl IntoIterator<Item = f32>) -> Result<(), Error> {
    check(what, "from 0 to 1", values.into_iter().map(f64::from), |value| (0.0..=1.0).contains(&value))
}

#[inline]
fn check(
    what: &'static str,
    expected: &'static str,
    values: impl IntoIterator<Item = f64>,
    is_valid: impl Fn(f64) -> bool,
) -> Result<(), Error> {
    values
        .into_iter()
        .find(|&value| !is_valid(value))
        .map_or(Ok(()), |value| Err(Error::Value { what, expected, value }))
}
