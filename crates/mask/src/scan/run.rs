//! What the scanners produce.

/// Neighbouring pixels of one row that an item covers equally.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub row: u32,
    pub column: u32,
    pub length: u32,
    /// Above 0, and at most 1.
    pub coverage: f64,
}
