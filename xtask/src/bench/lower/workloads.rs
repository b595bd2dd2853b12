//! The kernels, with their inputs and their right results.

/// A kernel in GLSL, and in CUDA C++.
#[derive(Clone, Copy)]
pub struct Twins {
    pub name: &'static str,
    pub glsl: &'static str,
    pub cuda: &'static str,
    pub job: fn(Scale) -> Job,
}

macro_rules! twins {
    ($($name:ident),*) => {[$(Twins {
        name: stringify!($name),
        glsl: include_str!(concat!("kernels/", stringify!($name), ".comp")),
        cuda: include_str!(concat!("kernels/", stringify!($name), ".cu")),
        job: $name,
    }),*]};
}

pub const KERNELS: [Twins; 8] = twins![saxpy, reduce, scan, histogram, transpose, matmul, nbody, stencil];
pub const SCALAR_SAXPY: &str = include_str!("kernels/saxpy_scalar.comp");

#[derive(Clone, Copy)]
pub enum Scale {
    Interpreter,
    Gpu,
}

impl Scale {
    fn pick(self, rehearsal: usize, interpreter: usize, gpu: usize) -> usize {
        match self {
            _ if xtask_report::is_rehearsal() => rehearsal,
            Self::Interpreter => interpreter,
            Self::Gpu => gpu,
        }
    }
}

/// One run of a kernel. Floats are held as their bits.
pub struct Job {
    /// For the table.
    pub size: String,
    /// By binding. The last is the output.
    pub buffers: Vec<Vec<u32>>,
    /// The push constants, which are the twin's last parameters.
    pub constants: Vec<u32>,
    pub groups: [usize; 2],
    pub is_right: Judge,
}

/// Whether the output is right after one run.
type Judge = Box<dyn Fn(&[u32]) -> bool>;

/// Invocations in every kernel's workgroup.
const GROUP: usize = 256;
/// The grid of the kernels that stride over their input.
const STRIDING_GROUPS: usize = 2048;

/// The input at a place: a hash of it.
fn word(place: usize) -> u32 {
    ((place as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// A small whole number, so that sums are exact in any order.
fn number(place: usize) -> f32 {
    (word(place) >> 29) as f32
}

fn numbers(count: usize) -> Vec<u32> {
    (0..count).map(|place| number(place).to_bits()).collect()
}

/// Compares every `step`th output with its right value.
fn floats(step: usize, tolerance: f32, truth: impl Fn(usize) -> f32 + 'static) -> Judge {
    let is_near = move |(place, bits): (usize, &u32)| (f32::from_bits(*bits) - truth(place)).abs() <= tolerance;
    Box::new(move |output| output.iter().enumerate().step_by(step).all(&is_near))
}

fn saxpy(scale: Scale) -> Job {
    saxpy_in_vectors_of(4, scale)
}

pub fn saxpy_in_vectors_of(width: usize, scale: Scale) -> Job {
    let count = scale.pick(1 << 16, 1 << 24, 1 << 26);
    Job {
        size: format!("{count} floats"),
        buffers: vec![numbers(count), vec![1f32.to_bits(); count]],
        constants: vec![(count / width) as u32, 2f32.to_bits()],
        groups: [count / width / GROUP, 1],
        is_right: floats(1, 0.0, |place| 2.0 * number(place) + 1.0),
    }
}

fn reduce(scale: Scale) -> Job {
    let count = scale.pick(1 << 16, 1 << 24, 1 << 26);
    let run = |first: usize| (first..first + GROUP).map(number);
    Job {
        size: format!("{count} floats"),
        buffers: vec![numbers(count), vec![0; STRIDING_GROUPS]],
        constants: vec![count as u32],
        groups: [STRIDING_GROUPS, 1],
        is_right: floats(1, 0.0, move |group| {
            (group * GROUP..count).step_by(STRIDING_GROUPS * GROUP).flat_map(run).sum()
        }),
    }
}

fn scan(scale: Scale) -> Job {
    const BLOCK: usize = 4 * GROUP;
    let count = scale.pick(1 << 16, 1 << 24, 1 << 26);
    let step = |output: &[u32], place: usize| {
        output[place].wrapping_sub(if place.is_multiple_of(BLOCK) { 0 } else { output[place - 1] })
    };
    Job {
        size: format!("{count} words"),
        buffers: vec![(0..count).map(word).collect(), vec![0; count]],
        constants: Vec::new(),
        groups: [count / BLOCK, 1],
        is_right: Box::new(move |output| (0..count).all(|place| step(output, place) == word(place))),
    }
}

fn histogram(scale: Scale) -> Job {
    let count = scale.pick(1 << 16, 1 << 22, 1 << 25);
    let mut bins = [0u32; 256];
    (0..count).flat_map(|place| word(place).to_le_bytes()).for_each(|byte| bins[usize::from(byte)] += 1);
    Job {
        size: format!("{count} words"),
        buffers: vec![(0..count).map(word).collect(), vec![0; bins.len()]],
        constants: vec![count as u32],
        groups: [STRIDING_GROUPS, 1],
        is_right: Box::new(move |output| output == bins),
    }
}

/// A job on square matrices of side `n`, of which a workgroup makes one `tile`.
fn on_squares(n: usize, inputs: usize, tile: [usize; 2], is_right: Judge) -> Job {
    let mut buffers = vec![numbers(n * n); inputs];
    buffers.push(vec![0; n * n]);
    Job { size: format!("{n} x {n}"), buffers, constants: vec![n as u32], groups: tile.map(|side| n / side), is_right }
}

fn transpose(scale: Scale) -> Job {
    let n = scale.pick(256, 2048, 8192);
    on_squares(n, 1, [32, 32], floats(1, 0.0, move |place| number(place % n * n + place / n)))
}

fn matmul(scale: Scale) -> Job {
    let n = scale.pick(128, 512, 4096);
    let entry = move |place: usize| (0..n).map(|k| number(place / n * n + k) * number(k * n + place % n)).sum();
    on_squares(n, 2, [128, 128], floats(n / 4 + 1, 0.0, entry))
}

fn nbody(scale: Scale) -> Job {
    let count = scale.pick(1 << 9, 1 << 12, 1 << 16);
    let pull = move |place: usize| {
        let (own, axis) = (place / 4 * 4, place % 4);
        let from = |other: usize| {
            let apart = [0, 1, 2].map(|axis| f64::from(number(other + axis) - number(own + axis)));
            let square = apart.iter().map(|along| along * along).sum::<f64>() + 0.01;
            apart.get(axis).map_or(0.0, |along| along * f64::from(number(other + 3)) / square.powf(1.5))
        };
        (0..4 * count).step_by(4).map(from).sum::<f64>() as f32
    };
    Job {
        size: format!("{count} bodies"),
        buffers: vec![numbers(4 * count), vec![0; 4 * count]],
        constants: vec![count as u32],
        groups: [count / GROUP, 1],
        is_right: floats(count / 64 + 1, 1e-4 * count as f32, pull),
    }
}

fn stencil(scale: Scale) -> Job {
    const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
    let n = scale.pick(256, 2048, 8192);
    let blurred = move |place: usize| {
        let is_interior = [place / n, place % n].iter().all(|along| (2..n - 2).contains(along));
        let tap = |tap: usize| WEIGHTS[tap / 5] * WEIGHTS[tap % 5] * number(place + tap / 5 * n + tap % 5 - 2 * n - 2);
        if is_interior { (0..25).map(tap).sum() } else { 0.0 }
    };
    on_squares(n, 1, [32, 8], floats(7, 0.0, blurred))
}
