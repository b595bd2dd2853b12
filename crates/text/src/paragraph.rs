//! Shaped text.

use std::ops::Range;

use unicode_bidi::{BidiInfo, Level};

/// The direction in which a paragraph is read where its characters do not decide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Direction {
    #[default]
    LeftToRight,
    RightToLeft,
}

/// One glyph, placed within its cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glyph {
    /// An index into the faces of the shaper that made it.
    pub(crate) face: u32,
    /// Its number in its font.
    pub id: u32,
    /// Its origin from the left end of the cluster's baseline, in ems.
    pub offset: [f32; 2],
    /// Its size in ems: 1, but for small capitals that are made by scaling.
    pub scale: f32,
}

/// The smallest piece of text that can be placed on its own: a letter with its marks, or a ligature.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// The byte offset of its first character. It ends where the next cluster starts.
    pub start: u32,
    /// Its width in ems.
    pub advance: f32,
    /// Its embedding level in the bidirectional algorithm, which is odd for right-to-left text.
    pub level: u8,
    /// True if it joins its neighbours, as Arabic letters do. Letter spacing does not apply to it then.
    pub is_cursive: bool,
    pub(crate) glyphs: Range<u32>,
}

/// Text that has been shaped, and not yet placed or broken into lines.
#[derive(Clone, Debug, Default)]
pub struct Paragraph {
    /// The clusters in the order of the text.
    pub clusters: Vec<Cluster>,
    pub(crate) glyphs: Vec<Glyph>,
}

impl Paragraph {
    /// The glyphs of one of its clusters.
    pub fn glyphs(&self, cluster: &Cluster) -> &[Glyph] {
        &self.glyphs[cluster.glyphs.start as usize..cluster.glyphs.end as usize]
    }

    /// The indices of the clusters of one line, from left to right.
    pub fn visual_order(&self, line: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let clusters = &self.clusters[line.clone()];
        let order = clusters.iter().any(|cluster| cluster.level != 0).then(|| {
            BidiInfo::reorder_visual(&clusters.iter().map(|cluster| Level::from(cluster.level)).collect::<Vec<_>>())
        });
        (0..line.len()).map(move |place| line.start + order.as_ref().map_or(place, |order| order[place]))
    }

    /// Appends a cluster with no glyph and no width, which stands for something that is not text at this byte offset.
    pub fn push_placeholder(&mut self, start: usize) {
        self.clusters.push(Cluster { start: start as u32, advance: 0.0, level: 0, is_cursive: false, glyphs: 0..0 });
    }

    /// Appends copies of some of the clusters of `other`, and moves their text from offset `from` to offset `to`.
    pub(crate) fn append(&mut self, other: &Self, clusters: Range<usize>, from: u32, to: u32) {
        for cluster in &other.clusters[clusters] {
            let first = self.glyphs.len() as u32;
            self.glyphs.extend_from_slice(other.glyphs(cluster));
            let glyphs = first..self.glyphs.len() as u32;
            self.clusters.push(Cluster { start: cluster.start - from + to, glyphs, ..*cluster });
        }
    }
}
