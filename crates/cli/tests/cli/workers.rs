//! Shaders that crash or stall the C++ libraries, through the library, with the command as its worker.

use drypoint::shader::{self, Client, Error, Ids, Module, Options, Source, TargetEnv, WorkerProgram};

/// Options that leave the user's cache alone, for a process that now has a worker.
fn options() -> Options {
    shader::use_worker(WorkerProgram::new(env!("CARGO_BIN_EXE_drypoint")));
    Options { cache: None, ..Options::default() }
}

#[track_caller]
fn compile_error(name: &str, text: &str, options: &Options) -> Error {
    shader::compile(&Source::new(name, text), options).expect_err("the shader is faulty")
}

#[test]
fn a_block_with_the_name_of_a_function_is_an_error_unless_one_is_left_out() {
    let text = |condition| {
        format!(
            "#version 450\n#if {condition}\nvec4 twin() {{ return vec4(0); }}\n#endif\nout twin {{ vec4 a; }} it;\nvoid main() {{}}"
        )
    };
    let error = compile_error("a.vert", &text(1), &options());
    assert_eq!(error.diagnostics()[0].message, "the compiler crashed");
    assert!(error.diagnostics()[0].to_string().contains("a.vert:5"), "{}", error.diagnostics()[0]);
    assert!(shader::compile(&Source::new("a.vert", text(0)), &options()).is_ok());
}

#[test]
fn a_faulty_conversion_to_a_bindless_handle_is_an_error() {
    let text = "#version 330\n#extension GL_ARB_bindless_texture : require
        uniform uvec2 handle; out vec4 color; void main() { color = texture(sampler2D(handle), vec2(0)); oops; }";
    for client in [Client::Vulkan, Client::OpenGl] {
        assert!(!compile_error("a.frag", text, &Options { client, ..options() }).diagnostics().is_empty());
    }
}

/// Doubles `body` forty times, on line 44.
fn doubling(body: &str) -> String {
    let levels: String = (0..40).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    format!("#version 450\n#define M0 {body}\n{levels}void main() {{ int x = 0;\n    M40\n}}")
}

#[test]
fn a_macro_that_doubles_without_end_is_refused_where_it_is_used() {
    let error = compile_error("a.comp", &doubling("x++;"), &options());
    let diagnostic = &error.diagnostics()[0];
    assert!(diagnostic.message.starts_with("the compiler passed its limit of"), "{error}");
    assert_eq!(diagnostic.location.as_ref().map(|place| (place.line, place.column)), Some((44, 5)));
}

#[test]
fn a_macro_that_doubles_in_a_header_is_traced_to_it() {
    let headers = vec![Source::new("header", doubling("").replace("#version 450", ""))];
    let error = compile_error("a.comp", "#version 450\n\n#include <header>", &Options { headers, ..options() });
    let places: Vec<_> = error.diagnostics()[0].location.iter().chain(&error.diagnostics()[0].included_from).collect();
    assert_eq!(
        places.iter().map(|it| (it.file.as_str(), it.line)).collect::<Vec<_>>(),
        [("header", 44), ("a.comp", 3)]
    );
}

#[test]
fn names_that_double_at_each_level_give_way_to_numbers() {
    let types: String = (0..60).map(|level| format!("%t{} = OpTypeArray %t{level} %t{level}\n", level + 1)).collect();
    let text = format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%t0 = OpTypeInt 32 0\n{types}"
    );
    options();
    let words = shader::assemble(&Source::new("a.spvasm", text), Some(TargetEnv::Spirv1_3)).unwrap();
    assert_eq!(shader::disassemble(&words, Ids::Friendly), shader::disassemble(&words, Ids::Raw));
    let error = shader::validate(&Module::from_words(words).unwrap(), None).unwrap_err();
    assert!(matches!(&error, Error::Validate { message } if message.contains("passed its limit")), "{error}");
}
