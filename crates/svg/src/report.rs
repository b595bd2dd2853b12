//! The warnings of one file, and the first of them that its strictness makes an error.

use std::cell::RefCell;
use std::fmt::{self, Display, Write};

use crate::error::Result;
use crate::{Error, Strictness};

/// More warnings than this tell a reader nothing, and a file could make millions.
const MAX_WARNINGS: usize = 20;

/// A place in the text of a file. Its line is counted only if it is reported.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// True if the text is that of an SVG image inside the file.
    pub is_in_image: bool,
}

impl Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = 1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..self.offset]).count();
        write!(formatter, "line {line}{}", if self.is_in_image { " of an SVG image" } else { "" })
    }
}

pub(crate) struct Report {
    strictness: Strictness,
    /// Each message once, with the first place that it was about.
    warnings: RefCell<Vec<(String, String)>>,
    error: RefCell<Option<Error>>,
}

impl Report {
    pub fn new(strictness: Strictness) -> Self {
        Self { strictness, warnings: RefCell::default(), error: RefCell::default() }
    }

    /// Reports a fault that SVG says to pass over, or a detail that is not drawn.
    #[cold]
    pub fn warn(&self, place: Place, message: impl Display) {
        if self.strictness == Strictness::Strict {
            return self.fail(Error::Strict, place, message);
        }
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() <= MAX_WARNINGS {
            let message = one_line(message);
            if warnings.iter().all(|(_, known)| *known != message) {
                warnings.push((place.to_string(), message));
            }
        }
    }

    /// Reports content that a browser would show and that cannot be drawn.
    #[cold]
    pub fn omit(&self, place: Place, message: impl Display) {
        match self.strictness {
            Strictness::Lenient => self.warn(place, message),
            _ => self.fail(Error::Unsupported, place, message),
        }
    }

    fn fail(&self, error: fn(String) -> Error, place: Place, message: impl Display) {
        self.error.borrow_mut().get_or_insert_with(|| error(format!("{place}: {}", one_line(message))));
    }

    /// The warnings, or the error.
    pub fn finish(self) -> Result<Vec<String>> {
        let line = |(index, (place, message))| match index {
            MAX_WARNINGS => "further warnings are left out".into(),
            _ => format!("{place}: {message}"),
        };
        self.error
            .into_inner()
            .map_or_else(|| Ok(self.warnings.take().into_iter().enumerate().map(line).collect()), Err)
    }
}

/// A message quotes the file, so it is cut short, and control characters are kept from the terminal.
fn one_line(message: impl Display) -> String {
    const MAX_BYTES: usize = 400;
    struct Line(String);
    impl Write for Line {
        fn write_char(&mut self, character: char) -> fmt::Result {
            self.0.push(if character.is_control() { ' ' } else { character });
            if self.0.len() < MAX_BYTES { Ok(()) } else { Err(fmt::Error) }
        }

        fn write_str(&mut self, text: &str) -> fmt::Result {
            text.chars().try_for_each(|character| self.write_char(character))
        }
    }
    let mut line = Line(String::new());
    // The error only says that the line is full.
    let _ = write!(line, "{message}");
    line.0
}

/// The start of a value from the file, to be quoted in a message.
pub(crate) fn excerpt(value: &str) -> impl Display {
    const MAX_BYTES: usize = 80;
    let end = value.floor_char_boundary(MAX_BYTES);
    fmt::from_fn(move |formatter| {
        write!(formatter, "'{}{}'", &value[..end], if end < value.len() { "..." } else { "" })
    })
}
