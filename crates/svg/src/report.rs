//! The warnings and the first error of one file, gathered from callbacks that cannot return them.

use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Error, Strictness};

/// More warnings than this tell a reader nothing, and a file could make millions.
const MAX_WARNINGS: usize = 20;

pub(super) struct Report {
    strictness: Strictness,
    warnings: Mutex<Vec<String>>,
    error: Mutex<Option<Error>>,
}

impl Report {
    pub fn new(strictness: Strictness) -> Self {
        Self { strictness, warnings: Mutex::default(), error: Mutex::default() }
    }

    /// Reports a fault that SVG says to pass over.
    pub fn warn(&self, message: &str) {
        match self.strictness {
            Strictness::Strict => self.fail(Error::Strict(one_line(message))),
            _ => add(&mut lock(&self.warnings), message),
        }
    }

    /// Reports content that cannot be drawn.
    pub fn omit(&self, message: &str) {
        match self.strictness {
            Strictness::Lenient => self.warn(message),
            _ => self.fail(Error::Unsupported(one_line(message))),
        }
    }

    pub fn fail(&self, error: Error) {
        lock(&self.error).get_or_insert(error);
    }

    pub fn has_failed(&self) -> bool {
        lock(&self.error).is_some()
    }

    pub fn take_error(&self) -> Result<(), Error> {
        lock(&self.error).take().map_or(Ok(()), Err)
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Runs `parse`, and keeps what it logs on this thread if [`capture_parser_log`] has been called.
    pub fn with_log<T>(&self, parse: impl FnOnce() -> T) -> T {
        let outer = LOGGED.replace(Some(Vec::new()));
        let result = parse();
        LOGGED.replace(outer).into_iter().flatten().for_each(|message| self.warn(&message));
        result
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A message quotes the file, so it is cut short, and control characters are kept from the terminal.
fn one_line(message: &str) -> String {
    const MAX_CHARACTERS: usize = 400;
    message.chars().take(MAX_CHARACTERS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

fn add(warnings: &mut Vec<String>, message: &str) {
    if warnings.len() < MAX_WARNINGS {
        let line = one_line(message);
        if !warnings.contains(&line) {
            warnings.push(line);
        }
    } else if warnings.len() == MAX_WARNINGS {
        warnings.push("further warnings are left out".into());
    }
}

thread_local! {
    static LOGGED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Makes what usvg logs about a file, such as an invalid attribute that it skips, part of that file's
/// [warnings](super::Document::warnings).
///
/// This sets the process's logger for the `log` crate, unless it has one, so it is for programs, not libraries.
pub fn capture_parser_log() {
    if log::set_logger(&ParserLog).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

struct ParserLog;

impl log::Log for ParserLog {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("usvg")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let message = record.args().to_string();
            LOGGED.with_borrow_mut(|logged| logged.iter_mut().for_each(|warnings| add(warnings, &message)));
        }
    }

    fn flush(&self) {}
}
