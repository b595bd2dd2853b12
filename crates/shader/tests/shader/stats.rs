//! Static counts. The first tests are the faults of Android GPU Inspector's analysis.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use drypoint_shader::spirv::spv::Op;
use drypoint_shader::spirv::{Counts, Id, Type};
use drypoint_shader::{Module, Options};

use crate::{BUSY_FRAGMENT, assembled, compiled, options};

/// A compute shader with one function, whose body starts in block `%entry`. `%x` and `%v` are variables to load.
fn with_body(body: &str) -> Module {
    assembled(&format!(
        "OpCapability Shader
        OpCapability Int64
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %long = OpTypeInt 64 1
        %ivec4 = OpTypeVector %int 4
        %int_pointer = OpTypePointer Private %int
        %ivec4_pointer = OpTypePointer Private %ivec4
        %returns_ivec4 = OpTypeFunction %ivec4
        %one = OpConstant %int 1
        %long_one = OpConstant %long 1
        %true = OpConstantTrue %bool
        %x = OpVariable %int_pointer Private
        %v = OpVariable %ivec4_pointer Private
        %main = OpFunction %void None %signature
        %entry = OpLabel
        {body}
        OpFunctionEnd"
    ))
}

fn counts(body: &str) -> Counts {
    with_body(body).stats().unwrap().module
}

/// Four components that are live for a moment.
const BURST: &str = "%burst = OpLoad %ivec4 %v\nOpStore %v %burst";

#[test]
fn an_image_write_is_a_texture_instruction_and_spoils_nothing() {
    let text = "#version 450\nlayout(rgba8) uniform image2D target;
        void main() { imageStore(target, ivec2(gl_GlobalInvocationID.xy), vec4(gl_GlobalInvocationID.x + 1)); }";
    let counts = compiled("a.comp", text, &options()).stats().unwrap().module;
    // A bit cast, an addition and a conversion.
    assert_eq!((counts.texture, counts.alu, counts.branch, counts.temp_registers), (1, 3, 0, 7));
}

#[test]
fn a_left_shift_is_counted() {
    assert_eq!(counts("%a = OpShiftLeftLogical %int %one %one\nOpReturn").alu, 1);
}

#[test]
fn debug_information_changes_nothing() {
    for optimize in [false, true] {
        let stats = |debug_info| {
            compiled("a.frag", BUSY_FRAGMENT, &Options { debug_info, optimize, ..options() }).stats().unwrap().module
        };
        assert_eq!(stats(true), stats(false));
    }
}

#[test]
fn a_non_semantic_instruction_neither_counts_nor_keeps_a_value_alive() {
    let shader = |print| {
        let text = format!(
            "#version 450\n#extension GL_EXT_debug_printf : require\n\
            buffer B {{ int a; }}; void main() {{ a = a + 1; {print} }}"
        );
        compiled("a.comp", &text, &options()).stats().unwrap().module
    };
    assert_eq!(shader("debugPrintfEXT(\"%d\", 1);"), shader(""));
}

#[test]
fn a_literal_is_not_taken_for_an_id() {
    // The index 3, and the alignment 4, are also the ids of values that are dead by then.
    let body = format!(
        "%3 = OpLoad %ivec4 %v\n%4 = OpLoad %ivec4 %v\n{BURST}\n%c = OpLoad %ivec4 %v Aligned 4\n\
        %d = OpCompositeExtract %int %c 3\nOpReturn"
    );
    assert_eq!(counts(&body).temp_registers, 5);
}

#[test]
fn a_pointer_is_not_taken_for_a_value() {
    let body = "%p = OpAccessChain %ivec4_pointer %v\n%q = OpAccessChain %int_pointer %p %one\n%a = OpLoad %int %q\n\
        OpStore %q %a\nOpReturn";
    assert_eq!(counts(body).temp_registers, 1);
}

#[test]
fn a_value_lives_along_each_edge_of_a_switch() {
    for (selector, default, case) in
        [("%one", "%user", "%end"), ("%one", "%end", "%user"), ("%long_one", "%end", "%user")]
    {
        let body = format!(
            "%a = OpLoad %int %x\nOpBranch %head\n%head = OpLabel\n{BURST}
            OpSelectionMerge %end None\nOpSwitch {selector} {default} 5 %end 6 {case}
            %user = OpLabel\nOpStore %x %a\nOpBranch %end\n%end = OpLabel\nOpReturn"
        );
        assert_eq!((counts(&body).temp_registers, counts(&body).branch), (5, 3));
    }
}

#[test]
fn a_phi_uses_a_value_only_on_its_own_edge() {
    let body = |left: &str, right: &str| {
        format!(
            "%a = OpLoad %int %x\nOpSelectionMerge %end None\nOpBranchConditional %true %left %right
            %left = OpLabel\n{left}\nOpBranch %end\n%right = OpLabel\n{right}\nOpBranch %end
            %end = OpLabel\n%b = OpPhi %int %a %left %one %right\nOpReturn"
        )
    };
    assert_eq!(counts(&body(BURST, "")).temp_registers, 5);
    assert_eq!(counts(&body("", BURST)).temp_registers, 4);
}

#[test]
fn a_branch_uses_its_condition() {
    let body = format!(
        "%c = OpIEqual %bool %one %one\n{BURST}\nOpSelectionMerge %end None\nOpBranchConditional %c %then %end
        %then = OpLabel\nOpBranch %end\n%end = OpLabel\nOpReturn"
    );
    assert_eq!(counts(&body).temp_registers, 5);
}

#[test]
fn a_return_uses_its_value() {
    let body = format!(
        "OpReturn\nOpFunctionEnd\n%f = OpFunction %ivec4 None %returns_ivec4\n%top = OpLabel\n\
        %a = OpLoad %ivec4 %v\n{BURST}\nOpReturnValue %a"
    );
    assert_eq!(counts(&body).temp_registers, 8);
}

#[test]
fn a_long_function_with_many_live_values_is_counted_exactly() {
    const VALUES: usize = 3000;
    let mut body = String::new();
    (0..VALUES).for_each(|at| write!(body, "%a{at} = OpLoad %int %x\nOpBranch %b{at}\n%b{at} = OpLabel\n").unwrap());
    (0..VALUES).for_each(|at| writeln!(body, "OpStore %x %a{at}").unwrap());
    assert_eq!(counts(&(body + "OpReturn")).temp_registers, VALUES as u64);
}

#[test]
fn a_result_is_live_before_its_operands_are_freed() {
    assert_eq!(
        counts("%a = OpLoad %ivec4 %v\n%b = OpLoad %ivec4 %v\n%c = OpIAdd %ivec4 %a %b\nOpReturn").temp_registers,
        12
    );
}

#[test]
fn a_value_used_in_a_loop_lives_through_all_of_it() {
    let body = format!(
        "%a = OpLoad %int %x\nOpBranch %head\n%head = OpLabel\nOpStore %x %a\nOpLoopMerge %end %next None
        OpBranchConditional %true %next %end\n%next = OpLabel\n{BURST}\nOpBranch %head\n%end = OpLabel\nOpReturn"
    );
    assert_eq!(counts(&body).temp_registers, 5);
}

#[test]
fn an_entry_point_counts_each_function_that_it_reaches_once() {
    let text = "#version 450\nbuffer B { float a; uint n; }; shared vec3 tile[4]; shared float spare[100];
        float twice(float x) { return x + x; }
        void main() { tile[1].x = twice(twice(a)); barrier(); a = sqrt(tile[0].x); atomicAdd(n, 1);
        atomicExchange(n, 2); }";
    let stats = compiled("a.comp", text, &options()).stats().unwrap();
    let by_function: Vec<_> =
        stats.functions.iter().map(|function| (function.name.as_str(), function.counts.alu)).collect();
    assert_eq!(by_function, [("main", 2), ("twice", 1)]);
    let Counts { alu, shared_memory, loads, stores, atomics, barriers, .. } = stats.entry_points[0].counts;
    assert_eq!([alu, shared_memory, loads, stores, atomics, barriers], [3, 64, 2, 2, 2, 1]);
    assert_eq!(stats.module.shared_memory, 464);
}

/// The textbook method on the first function: whole sets of ids, iterated until nothing changes.
fn peak_by_iteration(module: &Module) -> u64 {
    let blocks = &module.functions()[0].blocks;
    let weight = |&id: &Id| match (module.constant(id), module.type_of(id)) {
        (None, Some(Type::Scalar(_))) => 1,
        (None, Some(&Type::Vector { count, .. })) => u64::from(count),
        _ => 0,
    };
    let mut live_in: HashMap<Id, BTreeSet<Id>> = HashMap::new();
    loop {
        let (before, mut peak) = (live_in.clone(), 0);
        for block in blocks.iter().rev() {
            let mut live = BTreeSet::new();
            for next in module.successors(block).map(|label| blocks.iter().find(|block| block.label == label).unwrap())
            {
                live.extend(live_in.entry(next.label).or_default().iter());
                let phis = module.instructions_in(next.instructions.clone()).filter(|phi| phi.op == Op::Phi);
                live.extend(
                    phis.flat_map(|phi| phi.operands.chunks(2))
                        .filter(|pair| pair[1] == block.label)
                        .map(|pair| pair[0]),
                );
            }
            for instruction in module.instructions_in(block.instructions.clone()).rev() {
                if instruction.op != Op::Phi {
                    instruction.for_each_id(|_, id| _ = live.insert(id));
                }
                live.extend(instruction.result);
                peak = peak.max(live.iter().map(weight).sum());
                live.retain(|&id| Some(id) != instruction.result);
            }
            live_in.insert(block.label, live);
        }
        if live_in == before {
            return peak;
        }
    }
}

const VARIABLES: usize = 40;

fn random_statements(random: &mut fastrand::Rng, depth: u32) -> String {
    let statement = |random: &mut fastrand::Rng| {
        let [a, b, c] = [(); 3].map(|()| random.usize(..VARIABLES));
        match random.u32(..if depth == 0 { 2 } else { 5 }) {
            0 => format!("v{a} = v{b} * v{c};"),
            1 => format!("s{a} += v{b}.y * s{c};"),
            2 => format!(
                "if (s{a} > s{b}) {{ {} }} else {{ {} }}",
                random_statements(random, depth - 1),
                random_statements(random, depth - 1)
            ),
            3 => format!(
                "while (s{a} < v{b}.x) {{ {} if (s{c} > 1) break; s{a} += 1; }}",
                random_statements(random, depth - 1)
            ),
            _ => {
                format!("switch (int(s{a})) {{ case 1: {} default: s{b} *= 2; }}", random_statements(random, depth - 1))
            }
        }
    };
    (0..3).map(|_| statement(random)).collect()
}

#[test]
fn registers_agree_with_the_textbook_method_on_random_shaders() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..12 {
        let start: String =
            (0..VARIABLES).map(|at| format!("vec3 v{at} = data[{at}].xyz; float s{at} = data[{at}].w;")).collect();
        let end: String =
            (0..VARIABLES).filter(|_| random.bool()).map(|at| format!("data[{at}] = vec4(v{at}, s{at});")).collect();
        let text = format!(
            "#version 450\nbuffer B {{ vec4 data[]; }};\nvoid main() {{ {start} {} {end} }}",
            random_statements(&mut random, 3)
        );
        let module = compiled("a.comp", &text, &Options { optimize: true, ..options() });
        assert_eq!(module.stats().unwrap().module.temp_registers, peak_by_iteration(&module), "{text}");
    }
}
