//! WGSL in the commands that take GLSL, and the languages that are not compiled.

use crate::Sandbox;

const KERNEL: &str = "\u{feff}override FIRST: u32 = 1;\r
@group(0) @binding(0) var<storage, read_write> counts: array<u32>;\r
@compute @workgroup_size(4) fn count(@builtin(local_invocation_index) t: u32) {\r
    counts[t] = FIRST + t;\r
}";

#[test]
fn every_command_takes_wgsl() {
    let sandbox = Sandbox::new();
    sandbox.write("in/k.WGSL", KERNEL);
    sandbox.run("run in/k.WGSL --set FIRST=7 --out counts=out.bin --size 4 --device cpu").succeeds();
    assert_eq!(sandbox.read("out.bin"), [7_u32, 8, 9, 10].map(u32::to_le_bytes).as_flattened());
    sandbox.run("run in/k.WGSL --out counts=out.npy:3 --size 4 --check").fails(1, "in/k.WGSL:4: out of range");
    sandbox.run("shader compile in -o out/ -O").succeeds();
    for input in ["in/k.WGSL", "out/k.spv"] {
        let reflection = sandbox.run(&format!("shader reflect --json {input}")).succeeds().json();
        assert_eq!(reflection["entry_points"][0]["bindings"][0]["name"], "counts");
    }
    for command in ["dis", "validate", "stats --set FIRST=2", "source", "source -g"] {
        sandbox.run(&format!("shader {command} in/k.WGSL")).succeeds();
    }
    let piped = sandbox.run_with(["shader", "ptx", "-", "--set", "FIRST=12345"], KERNEL.as_bytes()).succeeds();
    assert!(piped.text().contains("12345"));
}

#[test]
fn faults_have_nagas_words_and_their_place() {
    let sandbox = Sandbox::new();
    sandbox
        .write("name.wgsl", KERNEL.replace("FIRST + t", "frist"))
        .write("type.wgsl", KERNEL.replace("read_write", "read"));
    sandbox
        .run("shader reflect name.wgsl")
        .fails(1, "no definition in scope for identifier: `frist`")
        .fails(1, "name.wgsl:4:17");
    sandbox.run("run type.wgsl --size 1").fails(1, "type.wgsl:4:");
}

#[test]
fn hlsl_and_slang_are_told_to_come_as_spirv() {
    const HLSL: &str = "RWStructuredBuffer<float> x; [numthreads(1, 1, 1)] void main() { x[0] = 1; }";
    let sandbox = Sandbox::new();
    for (name, compiler) in [("k.hlsl", "dxc -spirv"), ("k.comp", "dxc -spirv"), ("k.slang", "slangc")] {
        sandbox.write(name, HLSL).run(&format!("run {name} --size 1")).fails(1, "pass the SPIR-V").fails(1, compiler);
    }
}
