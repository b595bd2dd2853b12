//! The bounds on what one file may ask for, and what each kind of work costs.

/// Bounds on what one SVG file may ask for. Each is charged as the work that it bounds is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The bytes of the file, once inflated and with its entities replaced; and of all the files that it links to.
    pub file_bytes: u64,
    /// The work that the file's length does not account for, counted in the bytes that it adds to the scene: copies made
    /// by `use`, markers and other references, glyphs, and the matching of selectors.
    pub expansion_bytes: u64,
    /// How deep elements nest, counting each reference as a level.
    pub depth: u32,
    /// The pixels of all the raster images in the file together.
    pub image_pixels: u64,
    /// The bytes of text in one `text` element or one paragraph of HTML.
    pub text_bytes: u64,
    /// The primitives of one filter, where a convolution counts once for each of its weights.
    pub filter_steps: u64,
}

impl Limits {
    /// The limits that [`Options`](crate::Options) starts with.
    pub const DEFAULT: Self = Self {
        file_bytes: 256 << 20,
        expansion_bytes: 256 << 20,
        depth: 1024,
        image_pixels: 1 << 27,
        text_bytes: 50_000,
        filter_steps: 1024,
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// The elements, comments and pieces of text in one file. Each takes about 100 bytes in the tree.
pub(crate) const MAX_NODES: u32 = 4_000_000;

/// How deep filters and patterns may nest. The engines draw each level in a renderer of its own, by recursion.
pub(crate) const MAX_SCENE_DEPTH: u32 = 64;

/// How deep SVG images may lie in SVG images.
pub(crate) const MAX_IMAGE_DEPTH: u32 = 8;

/// The parts of one selector, with those of the rules that it is nested in. Matching recurses once for each.
pub(crate) const MAX_SELECTOR_SIZE: usize = 4096;

/// What work counts for against [`Limits::expansion_bytes`]. Work that takes no memory counts about one byte for each
/// five nanoseconds, so that a file reaches the default limit within a second or two.
pub(crate) mod cost {
    /// An element that a reference draws again, a glyph, or a layer.
    pub const ELEMENT: u64 = 160;
    /// An element that is visited only for its bounds.
    pub const MEASUREMENT: u64 = 24;
    /// A segment that is stored in a path.
    pub const SEGMENT: u64 = 40;
    /// A scene of its own, for a filter or a pattern.
    pub const SCENE: u64 = 1024;
    /// One test of one element while a selector is matched, or of one face while a font is chosen.
    pub const STEP: u64 = 4;
    /// One byte of CSS that is parsed again, or of an SVG image that is read again.
    pub const PARSED_BYTE: u64 = 3;
    /// The CSS that each element may parse free of charge, which is more than real style sheets give one element.
    pub const FREE_STYLE_BYTES: u64 = 512;
}
