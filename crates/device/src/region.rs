//! Rectangles of texels.

/// The most bytes of a texture that are staged at once.
pub(crate) const BAND: usize = 16 << 20;

/// A rectangle of texels. Row 0 is the first in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// Its first column and row.
    pub origin: [u32; 2],
    /// Its width and height.
    pub size: [u32; 2],
}

impl Region {
    pub(crate) fn texels(self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// Splits the region into runs of whole rows of at most [`BAND`] bytes, each with the index of its first texel.
    pub(crate) fn bands(self, texel_size: usize) -> impl Iterator<Item = (usize, Self)> {
        let ([x, y], [width, height]) = (self.origin, self.size);
        let rows = (BAND / (width as usize * texel_size).max(1)).max(1);
        (0..height).step_by(rows).map(move |row| {
            (
                row as usize * width as usize,
                Self { origin: [x, y + row], size: [width, (height - row).min(rows as u32)] },
            )
        })
    }
}
