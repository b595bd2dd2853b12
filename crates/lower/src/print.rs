//! Formats the messages of `debugPrintfEXT`. The syntax is that of C's `printf`, with `v2` to `v4` before the
//! conversion of a vector.

use std::sync::{Mutex, PoisonError};

use sprintf::{Printf, vsprintf};

use crate::ir::Type;

/// The most text that one dispatch prints, in bytes.
pub const MAX_PRINTED_BYTES: usize = 16 << 20;
/// A width or precision with more digits than this is assumed to be a mistake, and is ignored.
const MAX_FIELD_DIGITS: usize = 3;

/// One call in the kernel's source.
#[derive(Clone, Debug)]
pub(crate) struct Message {
    pub format: String,
    /// The type of each argument, and its number of components.
    pub arguments: Vec<(Type, usize)>,
}

impl Message {
    /// The text for the bits of all the arguments' components. A conversion with no argument is left as it is.
    pub fn render(&self, mut scalars: impl Iterator<Item = u64>) -> String {
        let (mut text, mut rest, mut arguments) = (String::new(), &*self.format, self.arguments.iter());
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            rest = after.strip_prefix('%').unwrap_or(after);
            let conversion = Conversion::parse(after).and_then(|parsed| Some((parsed, arguments.next()?)));
            let Some(((conversion, later), &(ty, components))) = conversion else {
                text.push('%');
                continue;
            };
            let parts: Vec<_> = scalars.by_ref().take(components).map(|bits| conversion.apply(ty, bits)).collect();
            text += &parts.join(", ");
            rest = later;
        }
        text + rest
    }
}

struct Conversion<'a> {
    /// The flags, width and precision.
    field: &'a str,
    letter: char,
}

impl<'a> Conversion<'a> {
    /// The conversion that starts `text`, after its `%`, and the text that follows it.
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-+ #.".contains(letter));
        let field = &text[..text.len() - rest.len()];
        let is_sane = field.split(|letter: char| !letter.is_ascii_digit()).all(|run| run.len() <= MAX_FIELD_DIGITS);
        let rest = rest.trim_start_matches(['v', '2', '3', '4', 'l']);
        let letter = rest.chars().next().filter(|&letter| "diuoxXfFeEgG".contains(letter))?;
        Some((Self { field: if is_sane { field } else { "" }, letter }, &rest[1..]))
    }

    /// An integer conversion of a float shows its bits, and a float conversion of an integer shows its value.
    fn apply(&self, ty: Type, bits: u64) -> String {
        let is_wide = matches!(ty, Type::U64 | Type::S64 | Type::F64);
        let signed = if is_wide { bits as i64 } else { i64::from(bits as i32) };
        let float = match ty {
            Type::F32 => f32::from_bits(bits as u32).into(),
            Type::F64 => f64::from_bits(bits),
            Type::S32 | Type::S64 => signed as f64,
            _ => bits as f64,
        };
        let value: &dyn Printf = match self.letter {
            'd' | 'i' => &signed,
            'u' | 'o' | 'x' | 'X' => &bits,
            _ => &float,
        };
        vsprintf(&format!("%{}{}", self.field, self.letter), &[value]).unwrap_or_else(|_| float.to_string())
    }
}

/// Collects the messages that a dispatch prints. Any thread may add to it.
#[derive(Debug, Default)]
pub struct Printed(Mutex<Messages>);

#[derive(Debug, Default)]
struct Messages {
    /// The messages, each with its workgroup's number.
    kept: Vec<(u64, String)>,
    bytes: usize,
    dropped: u64,
}

impl Printed {
    pub(crate) fn add(&self, group: u64, render: impl FnOnce() -> String) {
        let mut messages = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if messages.bytes < MAX_PRINTED_BYTES {
            let text = render();
            messages.bytes += text.len() + 1;
            messages.kept.push((group, text));
        } else {
            messages.dropped += 1;
        }
    }

    /// The messages, workgroup by workgroup, each without a final line break. If they passed [`MAX_PRINTED_BYTES`],
    /// the last says how many were left out.
    pub fn into_lines(self) -> Vec<String> {
        let Messages { mut kept, dropped, .. } = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        kept.sort_by_key(|&(group, _)| group);
        let note = format!("{dropped} more messages are past the limit of {} MiB", MAX_PRINTED_BYTES >> 20);
        let lines = kept.into_iter().map(|(_, text)| text.strip_suffix('\n').unwrap_or(&text).to_owned());
        lines.chain((dropped > 0).then_some(note)).collect()
    }
}
