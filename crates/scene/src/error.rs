//! Why a scene or a surface could not be built.

/// A fault in the input to a [`Scene`](crate::Scene) or a surface.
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
    /// A call that draws many items has too many or too few values for them.
    #[error("there are {given} {what} for {items} items: give one, or one for each")]
    Count {
        /// What the values are.
        what: &'static str,
        /// How many there are.
        given: usize,
        /// How many items there are.
        items: usize,
    },
    /// A [`PathId`](crate::PathId) names no path of this scene.
    #[error("the path was not added to this scene")]
    UnknownPath,
    /// A call needs an open layer.
    #[error("{0} needs an open layer: call push_layer first")]
    NoOpenLayer(&'static str),
    /// A scene was used with layers still open.
    #[error("the scene has {0} open layer(s): call pop_layer for each")]
    OpenLayers(usize),
    /// See [`Scene::MAX_NESTING`](crate::Scene::MAX_NESTING).
    #[error("patterns and filters are nested past the limit of {} deep", crate::Scene::MAX_NESTING)]
    Nesting,
    /// A scene's arrays outgrew their 32-bit indices.
    #[error("a scene holds at most {} points and as many commands", u32::MAX)]
    TooLarge,
    /// The pixels of a surface could not be allocated.
    #[error("not enough memory for a surface of {width}x{height} pixels")]
    OutOfMemory {
        /// Pixels in a row.
        width: u32,
        /// Rows.
        height: u32,
    },
    /// A slice of pixels does not match its stated size.
    #[error("{length} pixels do not hold {height} rows of {width} pixels that start {stride} pixels apart")]
    Layout {
        /// Pixels given.
        length: usize,
        /// Pixels in a row.
        width: u32,
        /// Rows.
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
