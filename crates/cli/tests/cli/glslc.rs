//! `drypoint shader glslc`. The names, defaults and statuses here are those of glslc 2026.3.

use crate::Sandbox;

const KERNEL: &str = "#version 450
#include \"lib/value.glsl\"
layout(binding = 0) buffer B { int x; };
void main() { x = VALUE; }";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.comp", KERNEL).write("src/b.glsl", KERNEL).write("inc/far.glsl", "const int FAR = 2;");
    sandbox.write("src/lib/value.glsl", "#include <far.glsl>\n#ifndef VALUE\n#define VALUE FAR\n#endif");
    sandbox
}

fn glslc(sandbox: &Sandbox, line: &str) -> crate::Outcome {
    sandbox.run(&format!("shader glslc -I inc {line}"))
}

fn reflect(sandbox: &Sandbox, module: &str) -> serde_json::Value {
    sandbox.run(&format!("shader reflect --json {module}")).succeeds().json()
}

#[test]
fn outputs_have_glslcs_names_and_versions() {
    let sandbox = sandbox();
    for (line, output, version) in [
        ("src/a.comp", "a.spv", "1.0"),
        ("-c src/a.comp --target-env=vulkan1.1 --target-env=vulkan1.2", "a.comp.spv", "1.5"),
        ("-c -x glsl -fshader-stage=compute src/b.glsl --target-env=vulkan1.1 --target-spv=spv1.4", "b.spv", "1.4"),
        ("-S -c src/a.comp --target-env=opengl", "a.comp.spvasm", "1.0"),
        ("a.comp.spvasm -oout.bin", "out.bin", "1.0"),
    ] {
        assert_eq!(glslc(&sandbox, line).succeeds().stderr, "");
        assert_eq!(reflect(&sandbox, output)["version"], version, "{line}");
    }
    let list = glslc(&sandbox, "-mfmt=c src/a.comp -o -").succeeds();
    assert!(list.text().starts_with("{0x07230203,0x00010000,") && list.text().ends_with("0x00010038}\n"));
    assert!(sandbox.run("shader glslc --version").succeeds().text().ends_with("Target: SPIR-V 1.0\n"));
}

#[test]
fn dependencies_and_preprocessed_text_are_written() {
    let (sandbox, inputs) = (sandbox(), "src/a.comp src/lib/value.glsl inc/far.glsl\n");
    assert_eq!(glslc(&sandbox, "-M src/a.comp").succeeds().text(), format!("a.comp.spv: {inputs}"));
    glslc(&sandbox, "-MD src/a.comp -o inc/o.spv").succeeds();
    assert_eq!(sandbox.read("inc/o.spv.d"), format!("inc/o.spv: {inputs}").as_bytes());
    glslc(&sandbox, "-MD -MF deps -MT first -MT $(OUT) -c src/a.comp").succeeds();
    assert_eq!(sandbox.read("deps"), format!("$(OUT): {inputs}").as_bytes());

    let text = glslc(&sandbox, "-E src/b.glsl -DVALUE=1 -DVALUE=41").succeeds();
    assert!(text.text().contains("x = 41;") && text.text().contains("\"inc/far.glsl\""), "{}", text.text());
    sandbox.write("flat.comp", &text.stdout).run("shader glslc flat.comp").succeeds();
}

#[test]
fn the_defaults_are_glslcs() {
    let sandbox = sandbox();
    sandbox.write("empty.comp", include_str!("../cases/empty_define.comp"));
    glslc(&sandbox, "empty.comp -DFLAG").succeeds();
    sandbox.run("run a.spv --out x=x.bin --groups 1 --device cpu").succeeds();
    assert_eq!(sandbox.read("x.bin"), 7_i32.to_le_bytes());

    sandbox.write("free.comp", "uniform U { int u; }; buffer B { int x; }; void main() { x = u; }");
    glslc(&sandbox, "free.comp").fails(1, "#version");
    glslc(&sandbox, "free.comp -std=310es").fails(1, "free.comp:1: error: `binding`");
    glslc(&sandbox, "free.comp -std=450core -fauto-bind-uniforms -fssbo-binding-base compute 7").succeeds();
    assert_eq!(reflect(&sandbox, "a.spv")["entry_points"][0]["bindings"][1]["binding"], 7);

    for (flags, name) in [("-O", ""), ("-Os", ""), ("-O -g", "B"), ("-O -O0", "B")] {
        glslc(&sandbox, &format!("src/a.comp {flags}")).succeeds();
        assert_eq!(reflect(&sandbox, "a.spv")["entry_points"][0]["bindings"][0]["name"], name, "{flags}");
    }
    glslc(&sandbox, "src/a.comp -std=460").fails(0, "src/a.comp: warning:");
    glslc(&sandbox, "src/a.comp -std=460 -Werror -o strict.spv").fails(1, "src/a.comp: error:");
    assert!(!sandbox.path("strict.spv").exists());
    assert_eq!(glslc(&sandbox, "src/a.comp -std=460 -Werror -w").succeeds().stderr, "");
}

#[test]
fn what_it_cannot_do_is_an_error_that_names_the_flag() {
    let sandbox = sandbox();
    for (flags, part) in [
        ("-x hlsl", "-x hlsl"),
        ("-fnan-clamp", "-fnan-clamp"),
        ("-flimit=MaxLights", "-flimit"),
        ("--bogus", "--bogus"),
        ("-std=451", "-std=451"),
        ("-MT x", "-MT"),
        ("src/a.comp", "-c"),
        ("-c src/b.glsl", "-fshader-stage"),
    ] {
        glslc(&sandbox, &format!("src/a.comp {flags}")).fails(1, part);
    }
    assert!(sandbox.path("a.comp.spv").exists(), "the good file of a batch is compiled");
}

#[test]
fn a_module_too_new_for_the_optimiser_is_compiled_with_a_warning() {
    let sandbox = sandbox();
    sandbox.write("new.comp", include_str!("../cases/new_ext_opt.comp"));
    glslc(&sandbox, "-O new.comp --target-env=vulkan1.3").fails(0, "warning: the module is not optimised");
    sandbox.run("shader compile -O new.comp -o new.spv").fails(0, "the module is not optimised");
}

#[cfg(unix)]
#[test]
fn it_answers_to_the_name_glslc() {
    let sandbox = sandbox();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_drypoint"), sandbox.path("glslc")).unwrap();
    let mut command = std::process::Command::new(sandbox.path("glslc"));
    command
        .args(["-Iinc", "src/a.comp"])
        .current_dir(sandbox.path(""))
        .env("DRYPOINT_CACHE_DIR", sandbox.path(".cache"));
    assert!(command.status().unwrap().success());
    assert_eq!(reflect(&sandbox, "a.spv")["version"], "1.0");
}
