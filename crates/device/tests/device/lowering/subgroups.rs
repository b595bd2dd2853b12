//! Subgroup operations, with every lane and under divergence.

use std::collections::BTreeMap;

use drypoint_device::{Api, Arguments, Device, Grid, Options, Program};

use super::{Case, assert_passes_ptxas, optimised, unchecked};

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("divergence/", $name, ".comp")))),*] };
}

/// The right values follow from maximal reconvergence. CUDA's `activemask` gets several of them wrong.
#[test]
fn lanes_reconverge_where_the_source_says() {
    let expected: BTreeMap<String, Vec<[u32; 4]>> =
        serde_json::from_str(include_str!("divergence/expected.json")).unwrap();
    let inputs: Vec<u32> = (0..40).collect();
    let programs = sources![
        "after_loop",
        "early_return",
        "function_return",
        "if_else",
        "loop_break",
        "loop_continue",
        "loop_trip",
        "op_then_break",
        "random_12",
        "random_44",
        "random_89",
        "return_in_loop",
        "switch_in_loop"
    ];
    assert_eq!(programs.len(), expected.len());
    for (name, glsl) in programs {
        let case = Case { program: Program::compute(glsl).unwrap(), groups: 1, inputs: &inputs, outputs: inputs.len() };
        case.judge(|found: &[[u32; 4]]| assert_eq!(found, expected[name], "{name}"));
    }
}

/// One invocation's view: its lane, and the value of each lane that is active with it.
struct View {
    lane: u32,
    active: Vec<(u32, i64)>,
}

impl View {
    fn values(&self, wanted: impl Fn(u32) -> bool) -> impl Iterator<Item = i64> {
        self.active.iter().filter(move |(lane, _)| wanted(*lane)).map(|(_, value)| *value)
    }

    fn all(&self) -> impl Iterator<Item = i64> {
        self.values(|_| true)
    }

    fn before(&self) -> impl Iterator<Item = i64> {
        self.values(|lane| lane < self.lane)
    }

    /// `None` where that lane is not active, which leaves the result undefined.
    fn of(&self, source: u32) -> Option<i64> {
        self.values(|lane| lane == source).next()
    }

    fn mask(&self) -> i64 {
        self.active.iter().map(|(lane, _)| 1 << lane).sum()
    }
}

type Truth = fn(&View) -> Option<i64>;

const OPERATIONS: &[(&str, Truth)] = &[
    ("subgroupAdd(x)", |view| Some(view.all().sum())),
    ("subgroupAdd(int64_t(x) << 30)", |view| Some(view.all().sum::<i64>() << 30)),
    ("subgroupInclusiveAdd(float(x))", |view| Some(view.values(|lane| lane <= view.lane).sum())),
    ("subgroupExclusiveAdd(double(x))", |view| Some(view.before().sum())),
    ("subgroupMul(x | 1)", |view| Some(view.all().fold(1, |all: i32, x| all.wrapping_mul(x as i32 | 1)).into())),
    ("subgroupExclusiveMin(x)", |view| Some(view.before().min().unwrap_or(i32::MAX.into()))),
    ("subgroupExclusiveMax(x)", |view| Some(view.before().max().unwrap_or(i32::MIN.into()))),
    ("subgroupMin(uint(x))", |view| view.all().map(|x| i64::from(x as u32)).min()),
    ("subgroupMax(float(x))", |view| view.all().max()),
    ("subgroupExclusiveAnd(x)", |view| Some(view.before().fold(-1, |all, x| all & x))),
    ("subgroupOr(x > 900)", |view| Some(view.all().any(|x| x > 900).into())),
    ("subgroupXor(x)", |view| view.all().reduce(|all, x| all ^ x)),
    ("subgroupClusteredAdd(x, 4)", |view| Some(view.values(|lane| lane / 4 == view.lane / 4).sum())),
    ("subgroupClusteredMax(x, 1)", |view| view.of(view.lane)),
    ("subgroupElect()", |view| Some((view.active[0].0 == view.lane).into())),
    ("subgroupAll(x > -900)", |view| Some(view.all().all(|x| x > -900).into())),
    ("subgroupAny(x > 900)", |view| Some(view.all().any(|x| x > 900).into())),
    ("subgroupAllEqual(ivec2(x, 0))", |view| Some((view.all().min() == view.all().max()).into())),
    ("subgroupAllEqual(gl_SubgroupID)", |_| Some(1)),
    ("subgroupBallot(true).x", |view| Some(view.mask())),
    ("subgroupBallotExclusiveBitCount(subgroupBallot(true))", |view| Some(view.before().count() as i64)),
    ("subgroupBallotFindMSB(subgroupBallot(true))", |view| Some(view.mask().ilog2().into())),
    ("subgroupBallotBitExtract(subgroupBallot(true), 3)", |view| Some(view.mask() >> 3 & 1)),
    ("subgroupInverseBallot(uvec4(6))", |view| Some(6 >> view.lane & 1)),
    ("gl_SubgroupGtMask.x", |view| Some(i64::from(u32::MAX << view.lane << 1))),
    ("subgroupBroadcastFirst(x)", |view| view.all().next()),
    ("subgroupBroadcast(int64_t(x), 5)", |view| view.of(5)),
    ("subgroupShuffle(x, 31 - gl_SubgroupInvocationID)", |view| view.of(31 - view.lane)),
    ("subgroupShuffleXor(float(x), 6)", |view| view.of(view.lane ^ 6)),
    ("subgroupShuffleUp(x, 2)", |view| view.of(view.lane.wrapping_sub(2))),
    ("subgroupShuffleDown(x, 3)", |view| view.of(view.lane + 3)),
    ("subgroupQuadBroadcast(x, 2)", |view| view.of(view.lane & !3 | 2)),
    ("subgroupQuadSwapDiagonal(x)", |view| view.of(view.lane ^ 3)),
];

/// Subgroup 0 is whole, 1 has scattered lanes, 2 has one lane, and 3 is short.
#[test]
fn every_operation_sees_exactly_the_active_lanes() {
    const SIZE: u32 = 107;
    let is_active = |i: u32| [true, i * 7 % 5 < 3, i == 70, true][i as usize / 32];
    let mut random = fastrand::Rng::with_seed(32);
    let inputs: Vec<i32> = (0..SIZE).map(|_| random.i32(-1000..1000)).collect();
    let setup = "if (i / 32 == 1 && i * 7 % 5 >= 3 || i / 32 == 2 && i != 70) return;";
    let expressions: Vec<_> = OPERATIONS.iter().map(|operation| operation.0).collect();
    let glsl = super::table("int", "int64_t", SIZE as usize, setup, &expressions);
    Case::new(&glsl, &inputs, inputs.len() * OPERATIONS.len()).judge(|outputs: &[i64]| {
        for (i, found) in (0..).zip(outputs.chunks(OPERATIONS.len())).filter(|&(i, _)| is_active(i)) {
            let together = (0..SIZE).filter(|&other| other / 32 == i / 32 && is_active(other));
            let view = View {
                lane: i % 32,
                active: together.map(|other| (other % 32, inputs[other as usize].into())).collect(),
            };
            for (&found, (expression, truth)) in found.iter().zip(OPERATIONS) {
                assert_eq!(found, truth(&view).unwrap_or(found), "{expression} in invocation {i}");
            }
        }
    });
}

/// Invocations from 50 on return from inside a loop, while the rest of their subgroup goes on to a barrier.
#[test]
fn a_nested_return_holds_up_no_barrier() {
    let compiled = Program::compute(include_str!("../../cases/return_before_barrier.comp")).unwrap();
    let sums = (0..32).sum::<u32>() + (1..33).sum::<u32>();
    let expected: Vec<u32> =
        [(sums + 32, 32), (sums + 18, 18), (0, 14)].iter().flat_map(|&(sum, n)| vec![sum; n]).collect();
    for program in [&compiled, &optimised(&compiled)] {
        assert_passes_ptxas(program);
        for device in unchecked() {
            let b = device.tensor(&[0_u32; 64]).unwrap();
            let arguments = Arguments::new().set("b", &b).set("n", 50_u32).set("rounds", 2_u32);
            device.kernel(program).unwrap().run(Grid::groups([1]), &arguments).unwrap();
            assert_eq!(b.to_vec::<u32>().unwrap(), expected, "on {device}");
        }
    }
}

#[test]
fn other_ways_out_hold_up_no_barrier_either() {
    let work = "uint sum = subgroupAdd(1u); barrier(); outputs[i] = sum;";
    for body in [
        format!("for (uint r = 0u; r < inputs[1]; r++) {{ if (i >= 50u) break; {work} }}"),
        format!("if (i < 56u) {{ if (inputs[i] >= 50u) return; {work} }}"),
        format!(
            "bool done = false; do {{ if (i >= 50u) {{ done = true; break; }} {work} }} while (inputs[0] > 0u);
            if (done) {{}} else {{ {work} }}"
        ),
    ] {
        let glsl = format!(
            "layout(local_size_x = 64) in; layout(binding = 0) buffer I {{ uint inputs[]; }};
            layout(binding = 1) buffer O {{ uint outputs[]; }}; void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
        );
        let expected = [vec![32_u32; 32], vec![18; 18], vec![0; 14]].concat();
        Case::new(&glsl, &(0..64_u32).collect::<Vec<_>>(), 64)
            .judge_unchecked(|found: &[u32]| assert_eq!(found, expected));
    }
}

#[test]
fn a_subgroup_barrier_keeps_the_workgroup_fence_before_it() {
    let glsl = include_str!("../../cases/lost_fence.comp");
    let fences = |glsl: &str| Program::compute(glsl).unwrap().ptx().unwrap().matches("fence.acq_rel.cta").count();
    assert_eq!([fences(glsl), fences(&glsl.replace("groupMemoryBarrier();", ""))], [1, 0]);
}

#[test]
fn the_interpreter_runs_subgroups_of_every_size() {
    const COUNT: u32 = 160;
    const GLSL: &str =
        "layout(local_size_x = 160) in; layout(binding = 1) buffer O { uint o[160][10]; }; shared uint s[160];
        void main() {
            uint t = gl_LocalInvocationIndex;
            s[t] = t;
            subgroupBarrier();
            o[t][0] = s[gl_SubgroupID * gl_SubgroupSize] + 1000 * gl_NumSubgroups;
            o[t][1] = subgroupShuffleXor(t, 3);
            // Lanes leave this loop at different turns, and the first 32 of each 64 take none.
            for (uint turn = 0; turn < (t & 32) / 16 + t % 3; turn++) o[t][2] += subgroupAdd(1u);
            if (t % 3 != 0) {
                uvec4 here = subgroupBallot(true);
                o[t][3] = subgroupExclusiveAdd(t);
                o[t][4] = here.x; o[t][5] = here.y;
                o[t][6] = subgroupBallotFindMSB(here) + 100 * subgroupBallotInclusiveBitCount(here);
                o[t][7] = subgroupBroadcastFirst(t) + 1000 * uint(subgroupElect());
                o[t][8] = subgroupBallotBitCount(gl_SubgroupGeMask);
                o[t][9] = subgroupClusteredMax(t, 4);
            }
            barrier();
        }";
    let case = Case::<u32>::new(GLSL, &[], COUNT as usize);
    for size in [4, 8, 16, 32, 64] {
        let options = Options { check: true, subgroup_size: Some(size), ..Options::default() };
        let found: Vec<[u32; 10]> =
            case.run_on(&Device::open_with(Api::Cpu, &options).unwrap(), &case.program).unwrap();
        for (t, found) in (0..COUNT).zip(found) {
            let (first, turns) = (t / size * size, |t: u32| (t & 32) / 16 + t % 3);
            let members = first..(first + size).min(COUNT);
            let mut right = [0; 10];
            right[..3].copy_from_slice(&[
                first + 1000 * COUNT.div_ceil(size),
                t ^ 3,
                members.clone().map(|other| turns(other).min(turns(t))).sum(),
            ]);
            let here = members.filter(|other| other % 3 != 0);
            if t % 3 != 0 {
                let mask: u64 = here.clone().map(|other| 1 << (other - first)).sum();
                let (before, lowest) = (here.clone().filter(|&other| other < t), first + mask.trailing_zeros());
                right[3..].copy_from_slice(&[
                    before.clone().sum(),
                    mask as u32,
                    (mask >> 32) as u32,
                    mask.ilog2() + 100 * (before.count() as u32 + 1),
                    lowest + 1000 * u32::from(t == lowest),
                    size - (t - first),
                    here.filter(|other| other / 4 == t / 4).max().unwrap(),
                ]);
            }
            assert_eq!(found, right, "invocation {t} in subgroups of {size}");
        }
    }

    let assumes_32 =
        Case::<u32>::new(&GLSL.replace("gl_SubgroupID * gl_SubgroupSize", "t & ~31u"), &[], COUNT as usize);
    let narrow = Device::open_with(Api::Cpu, &Options { check: true, subgroup_size: Some(16), ..Options::default() });
    crate::fails(assumes_32.run_on::<[u32; 10]>(&narrow.unwrap(), &assumes_32.program), &["data race"]);
}
