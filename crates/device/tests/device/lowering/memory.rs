//! Layouts, bounds, atomics and the kinds of memory.

use drypoint_device::{Arguments, Error, Grid};

use super::{Case, compile, unchecked};

const BUFFERS: &str = "layout(binding = 0) buffer Inputs { uint inputs[]; };
    layout(binding = 1) buffer Outputs { uint outputs[]; };";

/// Each word of the input holds its own index, so a value says where it was read from.
#[test]
fn every_layout_puts_members_where_its_rules_say() {
    let words: Vec<f32> = (0..200u8).map(f32::from).collect();
    for (qualifiers, expected) in [
        ("std140) uniform", [4, 12, 20, 26, 21, 46, 54]),
        ("std430) buffer", [4, 8, 16, 22, 17, 40, 46]),
        ("scalar) buffer", [1, 5, 9, 14, 10, 26, 30]),
        ("std430, row_major) buffer", [4, 8, 11, 20, 13, 36, 42]),
    ] {
        let glsl = format!(
            "struct Inner {{ float a; vec2 b; float c; }};
            layout(binding = 0, {qualifiers} Inputs {{ float first; vec3 v; float list[2]; mat2x3 m; mat2x3 n; vec3 w; Inner inner[3]; }};
            layout(binding = 1) buffer Outputs {{ int outputs[]; }};
            void main() {{
                int one = int(first) + 1;
                mat2x3 whole = m; Inner copies[3] = inner;
                float found[] = {{ v.x, list[one], m[one][0], n[0][one + 1], whole[1][1], inner[one].b.x, copies[one + 1].b.x }};
                for (int i = 0; i < 7; i++) outputs[i] = int(found[i]);
            }}"
        );
        Case::new(&glsl, &words, expected.len()).expect::<i32>(&expected);
    }
}

#[test]
fn a_run_time_array_is_as_long_as_its_buffer_allows() {
    let glsl = "layout(binding = 0) buffer Inputs { uint head; uvec3 rows[]; };
        layout(binding = 1) buffer Outputs { uint outputs[]; };
        void main() { outputs[0] = rows.length(); outputs[1] = outputs.length() + head; }";
    Case::new(glsl, &[0u32; 16], 2).expect(&[3u32, 2]);
    Case::new(glsl, &[0u32; 10], 2).expect(&[1u32, 2]);
    // The last element needs no padding.
    Case::new(glsl, &[0u32; 11], 2).expect(&[2u32, 2]);
}

#[test]
fn indices_out_of_range_reach_nothing_else() {
    let glsl = format!(
        "layout(local_size_x = 8) in; {BUFFERS}
        shared uint before[8], middle[8], after[8];
        void main() {{
            uint t = gl_LocalInvocationID.x, i = inputs[t], own[8], next[8];
            before[t] = 7u; middle[t] = 100u + t; after[t] = 7u;
            for (uint j = 0u; j < 8u; j++) {{ own[j] = 200u + j; next[j] = 7u; }}
            barrier();
            outputs[t] = inputs[i] + middle[i] + own[i];
            barrier();
            middle[i] = 1u; own[i] = 1u;
            if (t > 1) {{ outputs[i + 16u] = 1u; outputs[t] += atomicAdd(inputs[i], 1u); }}
            barrier();
            outputs[8u + t] = before[t] + after[t] + next[t] + own[7] / 200u;
        }}"
    );
    let indices = [0u32, 1, 8, 9, 0x1000_0001, 0x4000_0002, 0x8000_0003, 0xffff_ffe0];
    // A buffer gives zero, and another array its last element.
    let expected = [300u32, 303, 314, 314, 314, 314, 314, 314, 22, 22, 21, 21, 21, 21, 21, 21];
    Case::new(&glsl, &indices, 16).judge_unchecked(|found: &[u32]| assert_eq!(found, expected));
}

#[test]
fn constant_private_and_zeroed_shared_variables_start_with_their_values() {
    let glsl = format!(
        "layout(local_size_x = 40) in; {BUFFERS}
        const uint PRIMES[] = {{ 2, 3, 5, 7, 11 }};
        uint counts[3] = {{ 10, 20, 30 }};
        bool flags[2] = {{ false, true }};
        shared uint zeros[100] = {{}};
        void main() {{
            uint t = gl_LocalInvocationID.x + inputs[0];
            counts[t % 3]++;
            outputs[t] = PRIMES[t % 5] + counts[1] + zeros[99 - t] + uint(flags[t % 2]) * 100;
        }}"
    );
    let expected = (0..40).map(|t| [2, 3, 5, 7, 11][t % 5] + 20 + u32::from(t % 3 == 1) + t as u32 % 2 * 100);
    Case::new(&glsl, &[0u32], 40).expect(&expected.collect::<Vec<_>>());
}

#[test]
fn atomics_combine_across_workgroups_and_threads() {
    const COUNT: u64 = 64 * 2000;
    let glsl = "layout(local_size_x = 64) in;
        layout(binding = 1) buffer Totals {
            uint64_t sum; int64_t least; double halves; uint most, bits, swapped, tickets; float ones, largest; int lowest; uint groups;
        };
        shared uint arrived;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (gl_LocalInvocationIndex == 0) arrived = 0;
            barrier();
            atomicAdd(sum, uint64_t(i) << 20); atomicMin(least, -int64_t(i) << 24); atomicAdd(halves, 0.5lf);
            atomicMax(most, i); atomicOr(bits, 1u << i % 31); atomicAdd(ones, 1.0); atomicMin(lowest, -int(i));
            if (atomicCompSwap(swapped, 0u, 9u) == 0u) atomicXor(tickets, 6u);
            if (i % 1000 == 0) atomicMax(largest, float(i));
            if (atomicAdd(arrived, 1u) == 63u) atomicAdd(groups, 1u);
        }";
    let (last, pair) = (COUNT as u32 - 1, |low: u32, high: u32| u64::from(low) | u64::from(high) << 32);
    Case::new(glsl, &[0u32], 7).groups(2000).expect(&[
        (COUNT * (COUNT - 1) / 2) << 20,
        ((COUNT - 1) << 24).wrapping_neg(),
        (COUNT as f64 / 2.0).to_bits(),
        pair(last, u32::MAX >> 1),
        pair(9, 6),
        pair((COUNT as f32).to_bits(), 127_000f32.to_bits()),
        pair(last.wrapping_neg(), 2000),
    ]);
}

#[test]
fn vectors_move_through_slices_that_are_only_aligned_to_their_scalars() {
    let program = compile("buffer Data { uvec4 data[]; }; void main() { data[1] = data[0].wzyx; }");
    for device in unchecked() {
        let buffer = device.buffer_from(&[9u32, 1, 2, 3, 4, 0, 0, 0, 0]).unwrap();
        let arguments =
            |slice| device.kernel(&program).unwrap().run(Grid::groups([1]), &Arguments::new().set("data", slice));
        arguments(&buffer.slice(4..).unwrap()).unwrap();
        assert_eq!(buffer.to_vec::<u32>().unwrap(), [9, 1, 2, 3, 4, 4, 3, 2, 1]);
    }
}

#[test]
fn push_constants_are_indexed_at_run_time() {
    let program = compile(
        "layout(local_size_x = 4) in; layout(push_constant) uniform P { uint8_t skip; uvec2 pairs[3]; };
        buffer Out { uvec2 outputs[]; };
        void main() { outputs[gl_LocalInvocationIndex] = pairs[gl_LocalInvocationIndex + skip]; }",
    );
    super::assert_passes_ptxas(&program);
    for device in unchecked() {
        let outputs = device.buffer(32).unwrap();
        let arguments = Arguments::new().set("skip", 1).set("pairs", [1, 2, 3, 4, 5, 6]).set("outputs", &outputs);
        device.kernel(&program).unwrap().run(Grid::groups([1]), &arguments).unwrap();
        assert_eq!(outputs.to_vec::<u32>().unwrap(), [3, 4, 5, 6, 5, 6, 5, 6]);
    }
}

#[test]
fn what_the_lowering_lacks_is_named() {
    let extension = |name: &str, rest: &str| format!("#version 450\n#extension {name} : require\n{rest}");
    let matrices = "#extension GL_KHR_memory_scope_semantics : require\nbuffer B { float b[]; };
        void main() { coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m; coopMatStore(m, b, 0, 8, 0); }";
    let addresses = "layout(buffer_reference) buffer R { uint r; }; buffer B { R p; }; void main() { p.r = 1u; }";
    for (glsl, feature) in [
        (extension("GL_KHR_cooperative_matrix", matrices), "cooperative matrices"),
        (extension("GL_EXT_buffer_reference", addresses), "buffer device addresses"),
    ] {
        let program = drypoint_device::Program::compute(&glsl).unwrap();
        for error in unchecked().iter().map(|device| device.kernel(&program).unwrap_err()).chain(program.ptx().err()) {
            assert!(matches!(error, Error::Unsupported { .. }), "{error}");
            assert!(error.to_string().contains(feature) && !error.to_string().contains("vulkan"), "{error}");
        }
    }
}

#[test]
fn deep_nesting_and_long_switches_run() {
    let chain: String = (0..900).map(|n| format!("if (x == {n}u) y = {n}u * x; else ")).collect();
    let cases: String = (0..900).map(|n| format!("case {n}u: y += {n}u; break;\n")).collect();
    let glsl = super::table("uint", "uint", 2, &format!("uint y; {chain} y = 1u; switch (x) {{ {cases} }}"), &["y"]);
    let case = Case::new(&glsl, &[899u32, 900], 2);
    for device in unchecked() {
        assert_eq!(case.run_on::<u32>(device, &case.program).unwrap(), [899 * 900, 1]);
    }
    assert!(case.program.ptx().unwrap().lines().count() < 20_000);
}

#[test]
fn what_would_stall_the_passes_is_refused() {
    let arrays: String = (0..200).map(|n| format!("uint a{n}[100000]; a{n}[b] = b;")).collect();
    let deep: String = (1..1000).map(|n| format!("void g{n}() {{ g{}(); }}\n", n - 1)).collect();
    for (main, cause) in [
        (arrays.as_str(), "bytes of variables"),
        ("uint a[20000] = w; f14(); w = a;", "which values are live"),
        ("g999();", "depth of nesting"),
    ] {
        let head =
            format!("buffer B {{ uint b; uint w[20000]; }}; {} void g0() {{ f15(); }} {deep}", crate::doubling(15));
        crate::fails(compile(&format!("{head} void main() {{ {main} }}")).ptx(), &[cause, "limit"]);
    }
}
