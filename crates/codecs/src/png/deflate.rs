//! Writing literals and repeats as one deflate block with its own Huffman codes (RFC 1951).

use super::huffman::{Bits, codes};

/// The furthest that a repeat can reach back.
pub(super) const MAX_DISTANCE: usize = 32_768;

pub(super) const MIN_LENGTH: usize = 3;
pub(super) const MAX_LENGTH: usize = 258;
const END_OF_BLOCK: usize = 256;
const LITERAL_AND_LENGTH_SYMBOLS: usize = 286;
const DISTANCE_SYMBOLS: usize = 30;

/// One bit under deflate's bound, so that the four literals of a pixel fit in one [`BitWriter::put`].
const MAX_CODE_BITS: u32 = 14;

/// The repeats that were found in some data, and how often each symbol occurs. All other bytes are literals.
pub(super) struct Block {
    repeats: Vec<Repeat>,
    symbol_counts: [u32; LITERAL_AND_LENGTH_SYMBOLS],
    distance_counts: [u32; DISTANCE_SYMBOLS],
}

struct Repeat {
    position: u32,
    /// Any length from [`MIN_LENGTH`]. A long one is written in pieces.
    length: u32,
    distance: u32,
}

impl Default for Block {
    fn default() -> Self {
        Self { repeats: Vec::new(), symbol_counts: [0; _], distance_counts: [0; _] }
    }
}

impl Block {
    /// Counts bytes that no repeat covers.
    #[inline(always)]
    pub fn literals<const N: usize>(&mut self, bytes: [u8; N]) {
        for byte in bytes {
            self.symbol_counts[usize::from(byte)] += 1;
        }
    }

    /// Records that at least three bytes from `position` equal those `distance` before them.
    #[inline(always)]
    pub fn repeat(&mut self, position: usize, length: usize, distance: usize) {
        self.repeats.push(Repeat { position: position as u32, length: length as u32, distance: distance as u32 });
        let mut pieces = 1;
        let mut last = length;
        if length > MAX_LENGTH {
            let split = Split::new(length);
            self.symbol_counts[length_symbol(MAX_LENGTH).index] += split.longest as u32;
            if let Some(length) = split.shortened {
                self.symbol_counts[length_symbol(length).index] += 1;
                pieces += 1;
            }
            pieces += split.longest as u32;
            last = split.last;
        }
        self.symbol_counts[length_symbol(last).index] += 1;
        self.distance_counts[distance_symbol(distance).index] += pieces;
    }

    /// Writes `data`, which the calls since the last write have described, as a block that is not the stream's last
    /// and that ends on a whole byte.
    #[inline(always)]
    pub fn write(&mut self, data: &[u8]) -> Vec<u8> {
        self.symbol_counts[END_OF_BLOCK] = 1;
        let symbols = codes(&self.symbol_counts, MAX_CODE_BITS);
        let distances = codes(&self.distance_counts, MAX_CODE_BITS);
        let mut bytes = vec![0; self.size_bound(&symbols, &distances)];
        let mut writer = BitWriter { bytes: &mut bytes, written: 0, pending: Bits::default() };
        writer = write_header(writer, &symbols, &distances);

        let length_bits = |length| length_symbol(length).bits(&symbols);
        let mut position = 0;
        for repeat in &self.repeats {
            write_literals(&mut writer, &data[position..repeat.position as usize], &symbols);
            position = (repeat.position + repeat.length) as usize;
            let distance = distance_symbol(repeat.distance as usize).bits(&distances);
            let mut last = repeat.length as usize;
            if last > MAX_LENGTH {
                let split = Split::new(last);
                let longest = length_bits(MAX_LENGTH).then(distance);
                for _ in 0..split.longest {
                    writer.put(longest);
                }
                if let Some(length) = split.shortened {
                    writer.put(length_bits(length).then(distance));
                }
                last = split.last;
            }
            writer.put(length_bits(last).then(distance));
        }
        write_literals(&mut writer, &data[position..], &symbols);
        writer.put(symbols[END_OF_BLOCK]);

        // An empty stored block, as in zlib's sync flush, brings the stream to a whole byte.
        writer.put(Bits::new(0, 3));
        writer.put(Bits::new(0, (8 - writer.pending.length) % 8).then(Bits::new(0xffff_0000, 32)));
        let written = writer.written;
        bytes.truncate(written);
        self.repeats.clear();
        (self.symbol_counts, self.distance_counts) = ([0; _], [0; _]);
        bytes
    }

    /// What each symbol would cost if data had the counts so far. With none, all symbols of a kind cost the same.
    pub fn costs(&self) -> Costs {
        fn entropies<const N: usize>(counts: &[u32; N]) -> [u32; N] {
            // Half a count for every symbol keeps the unused ones within reach.
            let total = counts.iter().sum::<u32>() as f32 + N as f32 / 2.0;
            counts.map(|count| ((total / (count as f32 + 0.5)).log2().max(1.0) * Costs::BIT as f32) as u32)
        }
        Costs { symbols: entropies(&self.symbol_counts), distances: entropies(&self.distance_counts) }
    }

    fn size_bound(&self, symbols: &[Bits], distances: &[Bits]) -> usize {
        /// Room for the longest header, the closing stored block and the writer's eight-byte stores.
        const FIXED_BYTES: usize = 640;
        const MAX_EXTRA_BITS_OF_A_REPEAT: u32 = 5 + 13;
        let bits = |counts: &[u32], codes: &[Bits], extra: u32| -> usize {
            counts.iter().zip(codes).map(|(&count, code)| count as usize * (code.length + extra) as usize).sum()
        };
        let total =
            bits(&self.symbol_counts, symbols, 0) + bits(&self.distance_counts, distances, MAX_EXTRA_BITS_OF_A_REPEAT);
        FIXED_BYTES + total / 8
    }
}

/// Estimates of what literals and repeats take to write, in sixteenths of a bit.
pub(super) struct Costs {
    symbols: [u32; LITERAL_AND_LENGTH_SYMBOLS],
    distances: [u32; DISTANCE_SYMBOLS],
}

impl Costs {
    const BIT: u32 = 16;

    pub fn literal(&self, byte: u8) -> u32 {
        self.symbols[usize::from(byte)]
    }

    pub fn length(&self, length: usize) -> u32 {
        let Symbol { index, extra } = length_symbol(length);
        self.symbols[index] + Self::BIT * extra.length
    }

    pub fn distance(&self, distance: usize) -> u32 {
        let Symbol { index, extra } = distance_symbol(distance);
        self.distances[index] + Self::BIT * extra.length
    }
}

/// A repeat of more than [`MAX_LENGTH`] bytes, as pieces that deflate can express.
struct Split {
    /// How many pieces have [`MAX_LENGTH`].
    longest: usize,
    /// A piece that gave up bytes so that the last has [`MIN_LENGTH`].
    shortened: Option<usize>,
    last: usize,
}

impl Split {
    #[inline(always)]
    fn new(length: usize) -> Self {
        let longest = (length - MIN_LENGTH) / MAX_LENGTH;
        match length - longest * MAX_LENGTH {
            last @ ..=MAX_LENGTH => Self { longest, shortened: None, last },
            rest => Self { longest, shortened: Some(rest - MIN_LENGTH), last: MIN_LENGTH },
        }
    }
}

/// A symbol, and the extra bits that pick one value from its range.
struct Symbol {
    index: usize,
    extra: Bits,
}

impl Symbol {
    /// The symbol of `value` in a series where each `1 << precision` symbols cover twice the range of those before.
    #[inline(always)]
    fn logarithmic(value: usize, precision: u32) -> Self {
        let extra = (value | 1 << precision).ilog2() - precision;
        let index = ((extra as usize) << precision) + (value >> extra);
        Self { index, extra: Bits::new(value & ((1 << extra) - 1), extra) }
    }

    #[inline(always)]
    fn bits(self, codes: &[Bits]) -> Bits {
        codes[self.index].then(self.extra)
    }
}

#[inline(always)]
fn length_symbol(length: usize) -> Symbol {
    if length == MAX_LENGTH {
        return Symbol { index: LITERAL_AND_LENGTH_SYMBOLS - 1, extra: Bits::default() };
    }
    let Symbol { index, extra } = Symbol::logarithmic(length - MIN_LENGTH, 2);
    Symbol { index: END_OF_BLOCK + 1 + index, extra }
}

#[inline(always)]
fn distance_symbol(distance: usize) -> Symbol {
    Symbol::logarithmic(distance - 1, 1)
}

#[inline(always)]
fn write_literals(writer: &mut BitWriter, bytes: &[u8], symbols: &[Bits; LITERAL_AND_LENGTH_SYMBOLS]) {
    let (pixels, rest) = bytes.as_chunks::<4>();
    for pixel in pixels {
        let [red, green, blue, alpha] = pixel.map(|byte| symbols[usize::from(byte)]);
        writer.put(red.then(green).then(blue.then(alpha)));
    }
    for &byte in rest {
        writer.put(symbols[usize::from(byte)]);
    }
}

/// Writes a dynamic block's header: the lengths of both codes, run-length coded in a third (section 3.2.7).
fn write_header<'a>(mut writer: BitWriter<'a>, symbols: &[Bits], distances: &[Bits]) -> BitWriter<'a> {
    const NOT_LAST_AND_DYNAMIC: Bits = Bits::new(0b100, 3);
    const ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
    const COPY_PREVIOUS: usize = 16;
    const FEW_ZEROS: usize = 17;
    const MANY_ZEROS: usize = 18;

    let mut runs = Vec::with_capacity(symbols.len() + distances.len());
    for same in [symbols, distances].into_iter().flat_map(|codes| codes.chunk_by(|a, b| a.length == b.length)) {
        let (length, mut left) = (same[0].length as usize, same.len());
        while left > 0 {
            let (index, covered, extra) = match (length, left) {
                (0, 11..) => (MANY_ZEROS, left.min(138), Bits::new(left.min(138) - 11, 7)),
                (0, 3..) => (FEW_ZEROS, left, Bits::new(left - 3, 3)),
                (_, 3..) if left < same.len() => (COPY_PREVIOUS, left.min(6), Bits::new(left.min(6) - 3, 2)),
                _ => (length, 1, Bits::default()),
            };
            runs.push(Symbol { index, extra });
            left -= covered;
        }
    }
    let mut counts = [0; ORDER.len()];
    runs.iter().for_each(|run| counts[run.index] += 1);
    let run_codes = codes(&counts, 7);

    writer.put(NOT_LAST_AND_DYNAMIC);
    writer.put(Bits::new(symbols.len() - 257, 5));
    writer.put(Bits::new(distances.len() - 1, 5));
    writer.put(Bits::new(ORDER.len() - 4, 4));
    ORDER.iter().for_each(|&index| writer.put(Bits::new(run_codes[index].length as usize, 3)));
    runs.into_iter().for_each(|run| writer.put(run.bits(&run_codes)));
    writer
}

struct BitWriter<'a> {
    bytes: &'a mut [u8],
    /// Whole bytes written.
    written: usize,
    /// The bits, fewer than eight, that follow them.
    pending: Bits,
}

impl BitWriter<'_> {
    /// Appends at most 56 bits, with no branch: it always stores eight bytes, and keeps those that are whole.
    #[inline(always)]
    fn put(&mut self, bits: Bits) {
        let Bits { value, length } = self.pending.then(bits);
        self.bytes[self.written..self.written + 8].copy_from_slice(&value.to_le_bytes());
        self.written += length as usize / 8;
        self.pending = Bits { value: value >> (length & !7), length: length % 8 };
    }
}
