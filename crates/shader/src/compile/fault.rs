//! Finds where in a shader glslang crashed or passed a limit, which glslang cannot report itself.

use super::glslang::{self, Errors, Settings};
use super::log;
use super::splice::Spliced;
use crate::isolate::{Budget, Fault};
use crate::{Diagnostic, Severity};

pub(super) fn explain(fault: Fault, spliced: &Spliced<'_>, settings: &Settings) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(Severity::Error, format!("the compiler {fault}"));
    let help = match fault {
        Fault::Crashed => "look for a name that is declared twice, or a use of an extension that it does not allow",
        Fault::Time { .. } | Fault::Memory { .. } => "look for a macro, an array or a struct that grows very large",
        Fault::NoAnswer { .. } | Fault::NoWorker(_) => return diagnostic,
    };
    diagnostic.help = Some(help.into());
    if let Some(stray) = locate(spliced, settings) {
        (diagnostic.location, diagnostic.included_from) = (stray.location, stray.included_from);
    }
    diagnostic
}

/// Finds the first line at which glslang fails, by parsing shorter and longer prefixes of the text. Each prefix ends in
/// a stray character, and the error for the last such character that is reached gives the location.
fn locate(spliced: &Spliced<'_>, settings: &Settings) -> Option<Diagnostic> {
    let text = &spliced.text;
    let parse_up_to = |end: usize| {
        glslang::compile(format!("{}@", &text[..end]), settings, Errors::First, Budget::TEXT.for_a_probe())
    };
    let line_starts = text.match_indices('\n').map(|(at, _)| text.len() - text[at..].trim_ascii_start().len());
    let ends: Vec<usize> = line_starts.chain([text.len()]).collect();
    let survived = ends.partition_point(|&end| parse_up_to(end).is_ok());
    let output = parse_up_to(ends[survived.checked_sub(1).filter(|_| survived < ends.len())?]).ok()?;
    log::diagnostics(&output.log, spliced, settings.is_glslc)
        .into_iter()
        .rfind(|diagnostic| diagnostic.location.is_some())
}
