//! Warnings about masks that were made, but may not be what the caller meant.

use kurbo::Rect;
use std::fmt;

/// A sign that masks may not be what was meant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// These items had a coordinate that is not finite, and are empty.
    NotFinite(Items),
    /// These items have only lines and points, and the rule measures area.
    NoArea(Items),
    /// These annotations have no segmentation, and are empty.
    NoSegmentation(Items),
    /// These items have no label, and are left out.
    NoLabel(Items),
    /// No item meets the grid. They lie within these bounds, in their own coordinates.
    AllOutside(Rect),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotFinite(items) => write!(f, "{items}: left empty, as a coordinate is not finite"),
            Self::NoArea(items) => {
                write!(f, "{items}: left empty, as lines and points have no area; masks by centre or touch show them")
            }
            Self::NoSegmentation(items) => write!(f, "{items}: left empty, as there is no segmentation"),
            Self::NoLabel(items) => write!(f, "{items}: left out, as the label is missing"),
            Self::AllOutside(Rect { x0, y0, x1, y1 }) => {
                write!(f, "no feature meets the grid: they lie in the bounds {x0},{y0},{x1},{y1}")
            }
        }
    }
}

/// The indices of the items that a warning is about: at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Items(pub Vec<usize>);

impl Items {
    pub(crate) fn of(items: impl Iterator<Item = usize>) -> Option<Self> {
        Some(Self(items.collect())).filter(|items| !items.0.is_empty())
    }
}

/// Names the first few, as in `features 3, 8, 9, 11, 12 and 40 more`.
impl fmt::Display for Items {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const NAMED: usize = 5;
        let named: Vec<String> = self.0.iter().take(NAMED).map(usize::to_string).collect();
        write!(f, "feature{} {}", if self.0.len() == 1 { "" } else { "s" }, named.join(", "))?;
        if self.0.len() > NAMED { write!(f, " and {} more", self.0.len() - NAMED) } else { Ok(()) }
    }
}
