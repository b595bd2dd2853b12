//! The properties of characters that layout depends on.

use unicode_linebreak::BreakOpportunity;
use unicode_properties::emoji::{EmojiStatus, UnicodeEmoji};
use unicode_script::Script;
use unicode_segmentation::GraphemeCursor;
use unicode_vo::Orientation;

const TEXT_SELECTOR: char = '\u{fe0e}';
pub(crate) const EMOJI_SELECTOR: char = '\u{fe0f}';

/// The byte offsets in `text` before which a line may break, as Unicode's annex 14 defines them.
pub fn line_breaks(text: &str) -> impl Iterator<Item = usize> {
    unicode_linebreak::linebreaks(text).map(|(offset, _): (_, BreakOpportunity)| offset)
}

/// Whether a grapheme cluster starts at this byte offset of `text`.
pub fn starts_grapheme(text: &str, offset: usize) -> bool {
    let is_plain = text.as_bytes()[offset.saturating_sub(1)..text.len().min(offset + 1)].is_ascii();
    is_plain || GraphemeCursor::new(offset, text.len(), true).is_boundary(text, 0).unwrap_or(true)
}

/// Whether `character` stands upright in vertical text, and does not lie on its side.
pub fn is_upright(character: char) -> bool {
    matches!(unicode_vo::char_orientation(character), Orientation::Upright | Orientation::TransformedOrUpright)
}

/// Whether `character` only steers shaping or ordering, so that a font need not have it.
pub(crate) fn is_ignorable(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{fffc}' | '\u{e0000}'..='\u{e0fff}')
}

/// Whether a grapheme cluster is meant to be seen as a colour emoji.
pub(crate) fn is_emoji(grapheme: &str) -> bool {
    let presents_as_emoji = |character: char| {
        matches!(
            character.emoji_status(),
            EmojiStatus::EmojiPresentation
                | EmojiStatus::EmojiPresentationAndModifierBase
                | EmojiStatus::EmojiPresentationAndEmojiComponent
                | EmojiStatus::EmojiPresentationAndModifierAndEmojiComponent
        )
    };
    !grapheme.contains(TEXT_SELECTOR) && (grapheme.contains(EMOJI_SELECTOR) || grapheme.contains(presents_as_emoji))
}

/// Whether the letters of `script` join, so that no space may be put between them.
pub(crate) fn is_cursive(script: Script) -> bool {
    use Script::{Arabic, Hanifi_Rohingya, Mandaic, Mongolian, Nko, Phags_Pa, Syriac};
    matches!(script, Arabic | Hanifi_Rohingya | Mandaic | Mongolian | Nko | Phags_Pa | Syriac)
}
