//! Suppresses reports that a kernel's author has judged harmless.

use std::path::Path;
use std::str::FromStr;

use super::{Fault, FaultKind, Report};
use crate::kernel::Location;

/// The name of each kind of fault, in the order of [`kind_name`].
const KINDS: [&str; 4] = ["out-of-range", "data-race", "uninitialised", "divergent-barrier"];

fn kind_name(kind: &FaultKind) -> &'static str {
    KINDS[match kind {
        FaultKind::OutOfRange { .. } => 0,
        FaultKind::Race { .. } => 1,
        FaultKind::UnwrittenRead { .. } => 2,
        FaultKind::DivergentBarrier { .. } => 3,
    }]
}

/// Matches the faults of one kind, on one line, or both. It is parsed from `KIND`, `[FILE:]LINE` or `KIND:[FILE:]LINE`.
///
/// KIND is `out-of-range`, `data-race`, `uninitialised` or `divergent-barrier`. FILE is the end of a path. A race has
/// two lines, and either matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suppression {
    kind: Option<&'static str>,
    file: Option<String>,
    line: Option<u32>,
}

/// Text that is not a [`Suppression`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot suppress `{0}`: give KIND, [FILE:]LINE or KIND:[FILE:]LINE, where KIND is one of {kinds}", kinds = KINDS.join(", "))]
pub struct BadSuppression(String);

impl FromStr for Suppression {
    type Err = BadSuppression;

    fn from_str(text: &str) -> Result<Self, BadSuppression> {
        let (first, rest) = text.split_once(':').unwrap_or((text, ""));
        // The words of a report name its kind too.
        let kind = match &*first.to_lowercase().replace([' ', '_'], "-").replace("ized", "ised") {
            "race" => Some(KINDS[1]),
            "uninitialised-shared-memory" => Some(KINDS[2]),
            name => KINDS.into_iter().find(|kind| *kind == name),
        };
        let place = if kind.is_some() { rest } else { text };
        if kind.is_some() && place.is_empty() {
            return Ok(Self { kind, file: None, line: None });
        }
        let (file, line) = place.rsplit_once(':').map_or((None, place), |(file, line)| (Some(file.into()), line));
        Ok(Self { kind, file, line: Some(line.parse().map_err(|_| BadSuppression(text.into()))?) })
    }
}

impl Suppression {
    fn covers(&self, fault: &Fault) -> bool {
        let is_here = |location: &Location| match location {
            Location::Line { file, line } => {
                self.line == Some(*line) && self.file.as_ref().is_none_or(|end| Path::new(&**file).ends_with(end))
            }
            Location::Word(_) => false,
        };
        let is_other_here = matches!(&fault.kind, FaultKind::Race { other_location, .. } if is_here(other_location));
        self.kind.is_none_or(|kind| kind == kind_name(&fault.kind))
            && (self.line.is_none() || is_here(&fault.location) || is_other_here)
    }
}

impl Report {
    /// The faults that no suppression covers, if there are any.
    pub fn without(mut self, suppressions: &[Suppression]) -> Option<Self> {
        self.faults.retain(|fault| !suppressions.iter().any(|suppression| suppression.covers(fault)));
        (!self.faults.is_empty()).then_some(self)
    }
}
