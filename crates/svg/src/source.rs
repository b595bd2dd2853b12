//! The bytes of a file to its text.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::Result;
use crate::{Error, LimitError, Limits};

/// Files that people mistake for SVG, by how they start.
const OTHER_FORMATS: [(&[u8], &str); 9] = [
    (b"%PDF", "a PDF document"),
    (b"%!PS", "a PostScript document"),
    (b"\x89PNG", "a PNG image"),
    (b"\xff\xd8\xff", "a JPEG image"),
    (b"GIF8", "a GIF image"),
    (b"RIFF", "a WebP image or another RIFF file"),
    (b"PK\x03\x04", "a ZIP archive"),
    (b"<!DOCTYPE html", "an HTML page"),
    (b"<html", "an HTML page"),
];

/// The text of an SVG file, inflated if it is SVGZ.
pub(crate) fn text<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Cow<'a, str>> {
    const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
    let within_limit = |bytes: &[u8]| match bytes.len() as u64 <= limits.file_bytes {
        true => Ok(()),
        false => Err(LimitError::FileBytes(limits.file_bytes)),
    };
    if !bytes.starts_with(&GZIP_MAGIC) {
        within_limit(bytes)?;
        return decode(bytes);
    }
    let mut inflated = Vec::new();
    let mut reader = flate2::read::GzDecoder::new(bytes).take(limits.file_bytes.saturating_add(1));
    reader.read_to_end(&mut inflated).map_err(Error::Gzip)?;
    within_limit(&inflated)?;
    Ok(decode(&inflated)?.into_owned().into())
}

/// Decodes by the byte order mark, or else by the XML declaration, or else as UTF-8.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (encoding, bytes) = match Encoding::for_bom(bytes) {
        Some((encoding, mark)) => (encoding, &bytes[mark..]),
        None => (declared_encoding(bytes)?, bytes),
    };
    let start = bytes.trim_ascii_start();
    let starts_with = |magic: &[u8]| start.get(..magic.len()).is_some_and(|start| start.eq_ignore_ascii_case(magic));
    if let Some((_, format)) = OTHER_FORMATS.iter().find(|(magic, _)| starts_with(magic)) {
        return Err(Error::OtherFormat(format));
    }
    encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
        let (text, _) = encoding.decode_without_bom_handling(bytes);
        let valid = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        Error::Encoding { encoding: encoding.name(), line: valid.split('\n').count() }
    })
}

/// The encoding of a file with no byte order mark, as appendix F of the XML specification finds it.
fn declared_encoding(bytes: &[u8]) -> Result<&'static Encoding> {
    let label = || {
        let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
        let rest = &declaration[memchr::memmem::find(declaration, b"encoding")?..];
        rest.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)
    };
    match (bytes, label()) {
        ([b'<', 0, ..], _) => Ok(UTF_16LE),
        ([0, b'<', ..], _) => Ok(UTF_16BE),
        // A declaration that can be read as ASCII is not in UTF-16 whatever it says, so that label means UTF-8.
        (_, Some(label)) => Encoding::for_label_no_replacement(label)
            .map(Encoding::output_encoding)
            .ok_or_else(|| Error::UnknownEncoding(label.escape_ascii().take(40).map(char::from).collect())),
        (_, None) => Ok(UTF_8),
    }
}
