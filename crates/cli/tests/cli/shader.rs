//! `drypoint shader`.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::UNIX_EPOCH;

use serde_json::json;

use crate::Sandbox;

const SCALE: &str = "#version 450
layout(local_size_x = 64) in;
struct Range { float low; mat2 turn; };
layout(set = 1, binding = 2, std430) buffer Data { Range range; float values[]; } data;
layout(push_constant) uniform Push { float factor; };
layout(constant_id = 3) const float BIAS = 0.25;
void main() { data.values[gl_GlobalInvocationID.x] *= factor + BIAS; }
";

/// A sandbox that holds `scale.comp`, and `scale.spv` made from it.
fn with_module() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("scale.comp", SCALE).run("shader compile scale.comp -o scale.spv").succeeds();
    sandbox
}

#[test]
fn a_folder_is_mirrored_and_a_bad_file_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.comp", SCALE).write("in/sub/B.COMP.glsl", SCALE).write("in/header.glsl", "not a shader");
    sandbox.write("in/bad.frag", "#version 450\nvoid main() { oops; }").write("out/bad.frag.spv", "old");
    let outcome = sandbox.run("shader compile in -o out").fails(1, "--> in/bad.frag:2:15");
    assert!(
        outcome
            .stderr
            .ends_with("error: cannot compile in/bad.frag as a fragment shader\nerror: 1 of 3 shaders failed\n")
    );
    assert_eq!(sandbox.read("out/a.comp.spv"), sandbox.read("out/sub/B.COMP.spv"));
    assert_eq!(sandbox.read("out/bad.frag.spv"), b"old");
    sandbox.run("shader compile in -o out -v").fails(1, "0 compiled, 2 from the cache");
    sandbox.run("shader compile in -o ALL.SPV").fails(2, "need a folder");
}

#[test]
fn flags_reach_the_compiler_and_the_depfile_lists_includes() {
    let sandbox = Sandbox::new();
    sandbox.write("my lib/$z#.glsl", "const int Z = 4;");
    sandbox.write(
        "a.txt",
        "#include <$z#.glsl>\nlayout(local_size_x = X + ON, local_size_y = Y, local_size_z = Z) in; void main() {}",
    );
    let line = "shader compile a.txt -o a.spv --stage compute --target-env vulkan1.3 -DX=1 -D ON -O -g --depfile a.d";
    sandbox.run_with(line.split(' ').chain(["-I", "my lib", "--preamble", "const int Y = 3;"]), b"").succeeds();
    let reflection = sandbox.run("shader reflect a.spv --json").json();
    assert_eq!(
        (&reflection["version"], &reflection["entry_points"][0]["workgroup_size"]),
        (&json!("1.6"), &json!([2, 3, 4]))
    );
    assert_eq!(sandbox.read("a.d"), b"a.spv: a.txt my\\ lib/$$z\\#.glsl\n");
    sandbox.run("shader compile a.txt -o a.spv --client opengl --target-env vulkan1.2").fails(2, "cannot target");
}

#[test]
fn a_cached_compile_leaves_its_output_right_and_newer() {
    let sandbox = with_module();
    let (module, output) = (sandbox.read("scale.spv"), sandbox.path("scale.spv"));
    for old in [module.clone(), module.repeat(2)] {
        sandbox.write("scale.spv", old);
        File::options().write(true).open(&output).unwrap().set_modified(UNIX_EPOCH).unwrap();
        sandbox.run("shader compile scale.comp -o scale.spv").succeeds();
        assert_eq!(sandbox.read("scale.spv"), module);
        assert!(output.metadata().unwrap().modified().unwrap() > UNIX_EPOCH);
    }
}

#[test]
fn source_text_is_never_overwritten() {
    let sandbox = with_module();
    sandbox.run("shader compile scale.comp -o ./scale.comp").fails(1, "would replace");
    assert_eq!(sandbox.read("scale.comp"), SCALE.as_bytes());
    sandbox.run("shader opt scale.spv -o scale.spv").succeeds();
    assert_eq!(sandbox.run("shader validate scale.spv").succeeds().text(), "scale.spv: valid\n");
}

#[test]
fn the_commands_join_up_through_pipes() {
    let sandbox = with_module();
    let pipe = |line: &str, input: &[u8]| sandbox.run_with(line.split(' '), input).succeeds().stdout;
    let module = pipe("shader compile - --stage comp -o -", SCALE.as_bytes());
    let text = pipe("shader dis - --raw-id", &module);
    assert_eq!(pipe("shader asm - -o -", &text)[12..], module[12..]);
    assert_eq!(pipe("shader reflect -", &text), pipe("shader reflect scale.comp", b""));
}

#[test]
fn reflection_as_a_table() {
    let expected = "SPIR-V 1.3

Entry point main: compute, workgroup 64x1x1, 0 bytes of shared memory

Descriptors
  set  binding  id  name  kind            count  access      type
    1        2  13  data  storage_buffer      1  read_write  Data

Block data, 24 bytes
  member  type     offset  size  array stride  matrix stride  order
  range   Range         0    24
    low   float         0     4
    turn  mat2          8    16                            8  column-major
  values  float[]      24     0             4
";
    let outcome = with_module().run("shader reflect scale.spv").succeeds();
    assert!(outcome.text().starts_with(expected), "{}", outcome.text());
    assert!(outcome.text().ends_with("constant_id  name  type   default\n            3  BIAS  float  0.25\n"));
}

#[test]
fn stats_compare_files_and_enforce_budgets() {
    let sandbox = with_module();
    let one = sandbox.run("shader stats scale.spv --json --max alu=2").succeeds().json();
    assert_eq!(["alu", "texture", "branch", "temp_registers"].map(|key| one[key].as_u64().unwrap()), [2, 0, 0, 4]);
    assert_eq!(sandbox.run("shader stats scale.spv scale.comp --json").json()[1]["file"], "scale.comp");
    let table = sandbox
        .run("shader stats scale.spv scale.comp --max branch=0,alu=1")
        .fails(1, "scale.comp: alu is 2, over the budget of 1");
    assert_eq!(
        table.text().lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        ["file", "scale.spv", "scale.comp"]
    );
    sandbox.run("shader stats scale.spv --max flops=1").fails(2, "temp_registers");
}

#[test]
fn source_says_whether_it_is_the_original() {
    let sandbox = with_module();
    let original = sandbox.run("shader source scale.comp -g").succeeds();
    assert_eq!((original.text(), original.stderr.contains("original")), (SCALE, true));
    assert!(sandbox.run("shader source scale.spv").stderr.contains("decompiled"));
    let metal = sandbox.run("shader source scale.spv --lang msl --json").json();
    assert_eq!((&metal["language"], &metal["decompiled"]), (&json!("msl"), &json!(true)));
}

#[test]
fn every_command_names_a_broken_input_and_reads_a_byte_swapped_one() {
    let sandbox = with_module();
    let module = sandbox.read("scale.spv");
    let swapped: Vec<u8> = module.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    sandbox
        .write("swapped.spv", swapped)
        .write("empty.spv", "")
        .write("cut.spv", &module[..module.len() - 14])
        .write("junk.frag", [255, 0, 7]);
    for command in ["dis", "validate", "reflect", "stats", "source", "opt -o out.spv", "compile -o out.spv"] {
        for name in ["empty.spv", "cut.spv", "junk.frag", "absent.spv"] {
            sandbox.run(&format!("shader {command} {name}")).fails(1, name);
        }
        sandbox.run(&format!("shader {command} swapped.spv")).succeeds();
    }
}

#[test]
fn a_closed_pipe_ends_every_command_quietly_and_a_full_disk_is_named() {
    let sandbox = with_module();
    let run = |line: &str, stdout: Stdio| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_drypoint"));
        command.arg("shader").args(line.split(' ')).arg(sandbox.path("scale.spv")).stdout(stdout);
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    for line in ["compile -o -", "opt -o -", "dis", "validate", "reflect", "stats", "source --json", "ptx"] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(run(line, closed.into()), (Some(0), String::new()), "{line}");
        if let Ok(full) = File::options().write(true).open("/dev/full") {
            let (status, message) = run(line, full.into());
            assert!(status == Some(1) && message.starts_with("error: cannot write standard output: "), "{message}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_shader_that_crashes_the_compiler_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.comp", "#version 450\nvoid twin() {}\nbuffer twin { int a; } it;\nvoid main() {}");
    sandbox.write("in/b.comp", SCALE).write("in/c.comp", SCALE);
    sandbox.run("shader compile in -o out --threads 1").fails(1, "the compiler crashed\n --> in/a.comp:3:1");
    assert_eq!(sandbox.run("shader validate out").succeeds().text().lines().count(), 2);
}
