//! Random kernels, free of undefined behaviour. `DRYPOINT_SEEDS` sets how many are tried.
//! Mesa 22.3 miscompiles about one in twenty after the first ten, so try more on a newer driver.

use drypoint_device::Api;
use fastrand::Rng;

use super::Case;
use crate::{DEVICES, open, skip};

const GROUP: usize = 40;
const GROUPS: usize = 2;
const MAX_DEPTH: u32 = 3;

pub(super) fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("DRYPOINT_SEEDS").map_or(10, |count| count.parse().unwrap())
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: u32,
    in_loop: bool,
    in_switch: bool,
}

/// Every expression is a `uint`. The variables are a function's own `a`, `b`, `v` and `list`, and the private `state`.
struct Generator {
    random: Rng,
    functions: Vec<String>,
    has_subgroups: bool,
}

impl Generator {
    fn kernel(seed: u64, has_subgroups: bool) -> String {
        let mut generator = Self { random: Rng::with_seed(seed), functions: Vec::new(), has_subgroups };
        let [first, second] = [(); 2].map(|()| generator.function(0));
        format!(
            "layout(local_size_x = {GROUP}) in;
            layout(binding = 0) buffer Inputs {{ uint inputs[]; }};
            layout(binding = 1) buffer Outputs {{ uvec4 outputs[]; }};
            struct State {{ uint hash; bool flag; uvec2 pairs[2]; }} state;
            shared uint exchange[{GROUP}];
            {}
            void main() {{
                uint i = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x, b = i;
                state = State(1u, false, uvec2[](uvec2(2, 3), uvec2(i)));
                exchange[t] = {first}(inputs[i], b);
                barrier();
                uint last = {second}(exchange[(t + 7u) % {GROUP}u], b);
                outputs[i] = uvec4(last, b, state.hash + uint(state.flag), state.pairs[0].y ^ state.pairs[1].x);
            }}",
            generator.functions.concat()
        )
    }

    /// Adds a function and returns its name.
    fn function(&mut self, depth: u32) -> String {
        let place = Place { depth, ..Place::default() };
        let body = self.block(place) + &self.block(place);
        let name = format!("f{}", self.functions.len());
        self.functions.push(format!(
            "uint {name}(uint a, inout uint b) {{\nuvec3 v = uvec3(a, b, 5u); uint list[4] = {{ 1u, a, b, 4u }};\n\
             {body}return a ^ v.x ^ v.z ^ list[b % 4u];\n}}\n"
        ));
        name
    }

    fn block(&mut self, place: Place) -> String {
        (0..self.random.u32(1..4)).map(|_| self.statement(place) + "\n").collect()
    }

    fn statement(&mut self, place: Place) -> String {
        let inner = Place { depth: place.depth + 1, ..place };
        let (value, index, condition) = (self.expression(2), self.expression(0), self.condition());
        let turn = format!("n{}", place.depth);
        let turns = if self.random.bool() { "3u".into() } else { format!("{index} % 4u") };
        match self.random.u32(0..if place.depth < MAX_DEPTH { 16 } else { 9 }) {
            0 => format!("a = {value};"),
            1 => format!("b += {value}; state.flag = state.flag != ({condition});"),
            2 => format!("list[{index} % 4u] = {value};"),
            3 => format!("v = v.yzx + uvec3({value}); v[{index} % 3u] ^= a;"),
            4 => format!("state.pairs[{index} % 2u].yx += uvec2({value}, b);"),
            5 if self.has_subgroups => {
                "state.hash = state.hash * 31u + subgroupExclusiveAdd(a) + subgroupBallot(true).x;".into()
            }
            5 | 6 => format!("state.hash = state.hash * 31u + {value};"),
            7 | 8 => {
                let exits =
                    [(true, "return b;"), (place.in_loop, "continue;"), (place.in_loop || place.in_switch, "break;")];
                let exits: Vec<_> = exits.iter().filter(|exit| exit.0).collect();
                format!("if ({condition}) {{ b ^= {index}; {} }}", exits[self.random.usize(..exits.len())].1)
            }
            9 => format!("if ({condition}) {{\n{}}}", self.block(inner)),
            10 => format!("if ({condition}) {{\n{}}} else {{\n{}}}", self.block(inner), self.block(inner)),
            11 | 12 => {
                let body = self.block(Place { in_loop: true, ..inner });
                format!("for (uint {turn} = 0u; {turn} < {turns}; {turn}++) {{\nlist[{turn}] += a;\n{body}}}")
            }
            13 => format!(
                "{{ uint {turn} = 0u; do {{\n{}}} while (++{turn} < {turns}); }}",
                self.block(Place { in_loop: true, ..inner })
            ),
            14 => {
                let mut labels = ["case 0u:", "case 1u: case 4u:", "case 2u:", "default:"];
                self.random.shuffle(&mut labels);
                let cases = labels.map(|label| {
                    let end = if self.random.bool() { "break;" } else { "" };
                    format!("{label} {{\n{}}} {end}\n", self.block(Place { in_switch: true, ..inner }))
                });
                format!("switch ({index} % 6u) {{\n{}}}", cases.concat())
            }
            _ => format!("a = {}({value}, b);", self.function(inner.depth)),
        }
    }

    fn condition(&mut self) -> String {
        let (a, b) = (self.expression(1), self.expression(0));
        match self.random.u32(0..5) {
            0 => format!("{a} < {b}"),
            1 => format!("int({a}) >= int({b})"),
            2 => format!("state.flag && {a} % 3u != 0u"),
            _ => format!("({a} + {b}) % 3u == 0u"),
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        const LEAVES: [&str; 9] =
            ["a", "b", "v.x", "v.y", "list[2]", "list[a % 4u]", "state.hash", "state.pairs[1].y", "inputs[b % 64u]"];
        if depth == 0 {
            let constants = [0, 1, 31, 255, 1 << 31, u32::MAX, self.random.u32(..)];
            let constant = format!("{}u", constants[self.random.usize(..constants.len())]);
            return LEAVES.get(self.random.usize(..LEAVES.len() + 3)).map_or(constant, |&leaf| leaf.into());
        }
        let [a, b] = [(); 2].map(|()| self.random.u32(..depth)).map(|depth| self.expression(depth));
        match self.random.usize(0..20) {
            choice @ 0..6 => format!("({a} {} {b})", ["+", "-", "*", "&", "|", "^"][choice]),
            choice @ 6..8 => format!("({a} {} ({b} & 31u))", ["<<", ">>"][choice - 6]),
            choice @ 8..10 => format!("({a} {} ({b} % 9u + 1u))", ["/", "%"][choice - 8]),
            10 => format!("uint(int({a}) / int({b} % 9u + 1u))"),
            11 => format!("uint(int({a}) >> ({b} & 31u))"),
            12 => format!("min({a}, {b})"),
            13 => format!("uint(max(int({a}), int({b})))"),
            14 => format!("uint(findMSB({a}) + bitCount({b}))"),
            15 => format!("uint((uint64_t({a}) * {b}) >> 21)"),
            16 => format!("uint(int16_t({a}) * int16_t({b}))"),
            17 => format!("uint(floor(float({a} & 255u) * 0.25 + float({b} & 15u)))"),
            18 => format!("bitfieldInsert({a}, {b}, 5, 9)"),
            _ => format!("({a} > {b} ? v.z : list[1])"),
        }
    }
}

fn inputs(seed: u64) -> Vec<u32> {
    let mut random = Rng::with_seed(seed);
    (0..GROUP * GROUPS).map(|_| random.u32(..)).collect()
}

#[test]
fn random_kernels_give_what_vulkan_gives() {
    let Some(vulkan) = DEVICES.iter().find(|info| info.api == Api::Vulkan).map(|info| open(info, false)) else {
        return skip("it all: there is no Vulkan device");
    };
    for seed in seeds() {
        let (glsl, inputs) = (Generator::kernel(seed, false), inputs(seed));
        let case = Case::new(&glsl, &inputs, inputs.len()).groups(GROUPS);
        let expected: Vec<[u32; 4]> = case.run_on(&vulkan, &case.program).unwrap();
        case.judge(|found: &[[u32; 4]]| assert!(found == expected, "seed {seed} differs:\n{glsl}"));
    }
}

/// The interpreter knows which lanes are together, and panics if the lowering's mask, which CUDA relies on, differs.
#[test]
fn random_kernels_keep_their_lane_masks_exact() {
    for seed in seeds() {
        let (glsl, inputs) = (Generator::kernel(seed, true), inputs(seed));
        let case = Case::new(&glsl, &inputs, inputs.len()).groups(GROUPS);
        let expected: Vec<[u32; 4]> = case.run_on(&super::checked(), &case.program).unwrap();
        super::assert_passes_ptxas(&case.program);
        for device in super::unchecked() {
            assert!(
                case.run_on::<[u32; 4]>(device, &case.program).unwrap() == expected,
                "seed {seed} differs:\n{glsl}"
            );
        }
    }
}
