//! Finding the cheapest way to write rows of palette indices as literals and repeats.
//!
//! A drawing is mostly runs of one index. A general deflate looks a run up at each of its bytes, and its search drowns
//! in other runs of the same colour. Here each run is looked up once, by the bytes at its end. The choice among the
//! repeats is then a shortest path, where each step costs the bits that it took in the pass before.

use std::ops::Range;

use super::deflate::{Block, Costs, MAX_DISTANCE, MAX_LENGTH, MIN_LENGTH};

/// How many earlier places are compared with the end of each run.
const SEARCH_DEPTH: usize = 32;
const PASSES: usize = 2;
const HASH_BITS: u32 = 15;

/// Compresses some data a block at a time.
pub(super) struct Compressor<'a> {
    data: &'a [u8],
    /// For each hash of the bytes around the end of a run, the latest such end.
    latest: Vec<u32>,
    /// The same by two bytes only, and by one.
    latest_pair: Vec<u32>,
    latest_run: [u32; 256],
    /// By the place of a run's end within the window: the one before it with the same hash, and the run's length.
    earlier: Vec<u32>,
    lengths: Vec<u16>,
}

/// Equal bytes, and the range of their [`Source`]s.
struct Run {
    bytes: Range<usize>,
    sources: Range<usize>,
}

/// An earlier place that repeats the last `behind` bytes of a run, and `ahead` bytes after it.
#[derive(Clone, Copy)]
struct Source {
    distance: u16,
    behind: u16,
    ahead: u16,
}

/// The cheapest way that has been found to some place: its cost, and its last step. A literal has no distance.
#[derive(Clone, Copy)]
struct Arrival {
    cost: u32,
    length: u16,
    distance: u16,
}

const UNREACHED: Arrival = Arrival { cost: u32::MAX, length: 0, distance: 0 };

impl<'a> Compressor<'a> {
    /// `data` is shorter than 4 GiB.
    pub fn new(data: &'a [u8]) -> Self {
        Self {
            data,
            latest: vec![0; 1 << HASH_BITS],
            latest_pair: vec![0; 1 << u16::BITS],
            latest_run: [0; _],
            earlier: vec![0; MAX_DISTANCE],
            lengths: vec![0; MAX_DISTANCE],
        }
    }

    /// Writes the next part of the data as a deflate block, which may refer to the parts before it.
    pub fn compress(&mut self, part: Range<usize>) -> Vec<u8> {
        let (mut runs, mut sources, mut start) = (Vec::new(), Vec::new(), 0);
        let bytes = &self.data[part.clone()];
        for run in bytes.chunk_by(|a, b| a == b) {
            let (first_source, end) = (sources.len(), start + run.len());
            self.find_sources(part.start + end, run.len(), part.end, &mut sources);
            runs.push(Run { bytes: start..end, sources: first_source..sources.len() });
            start = end;
        }
        let (mut block, mut arrivals) = (Block::default(), Vec::new());
        for _ in 0..PASSES {
            find_path(bytes, &runs, &sources, &std::mem::take(&mut block).costs(), &mut arrivals);
            let mut steps: Vec<_> = std::iter::successors(Some(bytes.len()), |&end| {
                Some(end - usize::from(arrivals[end].length)).filter(|&start| start > 0)
            })
            .collect();
            while let Some(end) = steps.pop() {
                match arrivals[end] {
                    Arrival { distance: 0, .. } => block.literals([bytes[end - 1]]),
                    Arrival { length, distance, .. } => {
                        block.repeat(end - usize::from(length), length.into(), distance.into())
                    }
                }
            }
        }
        block.write(bytes)
    }

    /// Adds the sources of the run of `length` bytes that ends at `end`, from the nearest. None reaches past `stop`,
    /// and each repeats more than any nearer one, on one side or the other.
    fn find_sources(&mut self, end: usize, length: usize, stop: usize, sources: &mut Vec<Source>) {
        let data = self.data;
        let [last, next, after] = [end - 1, end, end + 1].map(|at| data.get(at).copied().unwrap_or_default());
        let hash = u32::from_le_bytes([last, next, after, 0]).wrapping_mul(0x9e37_79b9) >> (u32::BITS - HASH_BITS);
        let visit = |latest: &mut u32| std::mem::replace(latest, end as u32);
        let same_byte = visit(&mut self.latest_run[usize::from(last)]);
        let same_pair = visit(&mut self.latest_pair[usize::from(u16::from_le_bytes([last, next]))]);
        let same_hash = visit(&mut self.latest[hash as usize]);
        let length = length.min(MAX_LENGTH) as u16;
        self.earlier[end % MAX_DISTANCE] = same_hash;
        self.lengths[end % MAX_DISTANCE] = length;

        let is_in_window = |&place: &usize| place > 0 && end - place < MAX_DISTANCE;
        let chain =
            std::iter::successors(Some(same_hash as usize), |&place| Some(self.earlier[place % MAX_DISTANCE] as usize));
        let nearest = [same_byte as usize, same_pair as usize].into_iter().filter(is_in_window);
        let (first, wanted) = (sources.len(), &data[end..stop.min(end + MAX_LENGTH)]);
        for place in
            nearest.chain(chain.take_while(is_in_window).take(SEARCH_DEPTH)).filter(|place| data[place - 1] == last)
        {
            let behind = length.min(self.lengths[place % MAX_DISTANCE]);
            let to_beat = sources[first..]
                .iter()
                .filter(|other| other.behind >= behind)
                .map(|other| usize::from(other.ahead))
                .max();
            if to_beat.is_some_and(|ahead| wanted.get(ahead).is_none_or(|&byte| byte != data[place + ahead])) {
                continue;
            }
            let ahead = common_prefix(wanted, &data[place..]);
            if to_beat.is_none_or(|other| ahead > other) && usize::from(behind) + ahead >= MIN_LENGTH {
                sources.push(Source { distance: (end - place) as u16, behind, ahead: ahead as u16 });
            }
        }
    }
}

/// How many bytes at the start of `first` are also at the start of `second`, which is no shorter.
fn common_prefix(first: &[u8], second: &[u8]) -> usize {
    let words = first.as_chunks::<8>().0.iter().zip(second.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    whole + first[whole..].iter().zip(&second[whole..]).take_while(|(a, b)| a == b).count()
}

/// Fills `arrivals` with the cheapest way to each place that is worth stopping at, the end of `bytes` among them.
fn find_path(bytes: &[u8], runs: &[Run], sources: &[Source], costs: &Costs, arrivals: &mut Vec<Arrival>) {
    arrivals.clear();
    arrivals.resize(bytes.len() + 1, UNREACHED);
    arrivals[0].cost = 0;
    for (index, run) in runs.iter().enumerate() {
        for place in run.bytes.clone() {
            let (so_far, left) = (arrivals[place].cost, run.bytes.end - place);
            if so_far == UNREACHED.cost {
                continue;
            }
            let mut step = |length: usize, distance: u16, cost: u32| {
                let arrival = &mut arrivals[place + length];
                if so_far + cost < arrival.cost {
                    *arrival = Arrival { cost: so_far + cost, length: length as u16, distance };
                }
            };
            if place == run.bytes.start || left < MIN_LENGTH {
                step(1, 0, costs.literal(bytes[place]));
            } else {
                step(left.min(MAX_LENGTH), 1, costs.length(left.min(MAX_LENGTH)) + costs.distance(1));
            }
            // A repeat may end where it stops matching, or at the end of any run that no nearer source reaches.
            let mut ends = runs[index..].iter().map(|later| later.bytes.end - place).peekable();
            for source in sources[run.sources.clone()].iter().filter(|source| usize::from(source.behind) >= left) {
                let longest = MAX_LENGTH.min(left + usize::from(source.ahead));
                let distance_cost = costs.distance(source.distance.into());
                let shorter = std::iter::from_fn(|| ends.next_if(|&length| length <= longest));
                for length in shorter.chain([longest]).filter(|&length| length >= MIN_LENGTH) {
                    step(length, source.distance, costs.length(length) + distance_cost);
                }
            }
        }
    }
}
