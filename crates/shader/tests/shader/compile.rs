//! GLSL to SPIR-V.

use drypoint_shader::spirv::spv::Op;
use drypoint_shader::spirv::{DescriptorKind, Version};
use drypoint_shader::{Client, Error, Module, Options, Source, Stage, TargetEnv, compile, stage_of_path, validate};

use crate::{compile_error, compiled, options, write};

const CLASSIC_STAGES: [(&str, Stage, &str); 6] = [
    ("vert", Stage::Vertex, "in vec4 position; void main() { gl_Position = position; }"),
    ("tesc", Stage::TessellationControl, "layout(vertices = 3) out; void main() { gl_TessLevelOuter[0] = 1.0; }"),
    ("tese", Stage::TessellationEvaluation, "layout(triangles) in; void main() { gl_Position = gl_TessCoord.xyzz; }"),
    ("geom", Stage::Geometry, "layout(points) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }"),
    ("frag", Stage::Fragment, "out highp vec4 color; void main() { color = vec4(1); }"),
    ("comp", Stage::Compute, "layout(local_size_x = 2) in; void main() {}"),
];

/// A compute shader whose workgroup is as wide as `expression`, after `head`.
fn sized_by(head: &str, expression: &str) -> String {
    format!("#version 450\n{head}\nlayout(local_size_x = {expression}) in;\nvoid main() {{}}\n")
}

fn width(module: &Module) -> u32 {
    module.entry_points()[0].workgroup_size.unwrap()[0]
}

#[test]
fn every_classic_stage_compiles_for_every_client() {
    for (client, version) in [(Client::Vulkan, "450"), (Client::OpenGl, "450"), (Client::OpenGlEs, "320 es")] {
        for (extension, stage, body) in CLASSIC_STAGES {
            let module = compiled(
                format!("a.{extension}"),
                &format!("#version {version}\n{body}"),
                &Options { client, ..options() },
            );
            assert_eq!(module.entry_points()[0].stage, stage);
        }
    }
}

#[test]
fn mesh_and_ray_tracing_stages_need_no_flags() {
    let mesh = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 4) in;";
    let rays = "#extension GL_EXT_ray_tracing : require";
    let mesh_output = format!("{mesh} layout(triangles, max_vertices = 3, max_primitives = 1) out;");
    let others = ["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"].map(|extension| (extension, rays, ""));
    for (extension, head, body) in
        [("task", mesh, "EmitMeshTasksEXT(1, 1, 1);"), ("mesh", &mesh_output, "")].into_iter().chain(others)
    {
        let name = format!("a.{extension}");
        let module = compiled(&name, &format!("#version 460\n{head}\nvoid main() {{ {body} }}"), &options());
        assert_eq!(Some(module.entry_points()[0].stage), stage_of_path(name.as_ref()));
    }
}

#[test]
fn the_stage_comes_from_the_option_then_the_name_then_the_pragma() {
    let text = "#version 450\n#pragma shader_stage(compute)\nvoid main() {}";
    let stage = |name, stage| compiled(name, text, &Options { stage, ..options() }).entry_points()[0].stage;
    assert_eq!(stage("a.frag", Some(Stage::Vertex)), Stage::Vertex);
    assert_eq!(stage("A.FRAG.GLSL", None), Stage::Fragment);
    assert_eq!(stage("a.glsl", None), Stage::Compute);
    assert!(matches!(compile_error("a.glsl", "void main() {}", &options()), Error::UnknownStage { .. }));
}

#[test]
fn opengl_es_100_is_the_default_and_valid() {
    let es = Options { client: Client::OpenGlEs, ..options() };
    let text = "precision mediump float; uniform sampler2D image; uniform vec4 tint; varying vec2 uv;
        void main() { gl_FragColor = tint * texture2D(image, uv) * float(__VERSION__ / 100); }";
    let module = compiled("a.frag", text, &es);
    assert_eq!(module.version(), Version { major: 1, minor: 0 });
    let interface = &module.reflect().unwrap().entry_points[0];
    assert_eq!(interface.bindings[0].kind, DescriptorKind::CombinedImageSampler);
    assert_eq!((interface.uniforms[0].name.as_str(), interface.inputs[0].location), ("tint", Some(0)));
}

#[test]
fn opengl_es_300_blocks_have_offsets() {
    let text = "#version 300 es\n#extension GL_OES_sample_variables : enable
        uniform Block { float a; float b[2]; vec3 c; }; void main() { gl_Position = vec4(c, a + b[1]); }";
    let module = compiled("a.vert", text, &Options { client: Client::OpenGlEs, ..options() });
    let reflection = module.reflect().unwrap();
    let offsets: Vec<_> =
        reflection.entry_points[0].bindings[0].layout.members().iter().map(|member| member.offset).collect();
    assert_eq!(offsets, [0, 16, 48]);
}

#[test]
fn opengl_defaults_to_330_core() {
    let text = "#if __VERSION__ != 330 || GL_SPIRV != 100 || !GL_core_profile\n#error\n#endif\n\
        void main() { gl_Position = vec4(gl_VertexID); }";
    assert_eq!(compiled("a.vert", text, &Options { client: Client::OpenGl, ..options() }).entry_points().len(), 1);
}

#[test]
fn a_version_too_old_for_the_stage_or_client_is_refused_and_the_compatibility_profile_is_not() {
    for (name, version, client, needed) in [
        ("a.frag", 120, Client::OpenGl, "330"),
        ("a.comp", 140, Client::Vulkan, "420"),
        ("a.geom", 100, Client::OpenGlEs, "310 es"),
    ] {
        let error =
            compile_error(name, &format!("#version {version}\nvoid main() {{}}"), &Options { client, ..options() });
        assert!(error.diagnostics()[0].message.contains(&format!("needs `#version {needed}`")), "{error}");
    }
    let source = Source::new("a.vert", "#version 450 compatibility\nvoid main() {}");
    assert_eq!(compile(&source, &options()).unwrap().warnings.len(), 1);
}

#[test]
fn the_target_environment_sets_the_version() {
    for (name, minor) in
        [("vulkan1.0", 0), ("vulkan1.1", 3), ("vulkan1.2", 5), ("vulkan1.3", 6), ("vulkan1.4", 6), ("spirv1.4", 4)]
    {
        let module = compiled("a.comp", &sized_by("", "1"), &Options { target_env: name.parse().ok(), ..options() });
        assert_eq!(module.version(), Version { major: 1, minor }, "{name}");
    }
    let mismatch = Options { client: Client::OpenGl, target_env: Some(TargetEnv::Vulkan1_2), ..options() };
    assert!(matches!(compile_error("a.comp", &sized_by("", "1"), &mismatch), Error::TargetMismatch { .. }));
}

#[test]
fn missing_bindings_and_locations_are_assigned_without_clashes() {
    let text = "#version 450\nuniform sampler2D a; layout(binding = 0) uniform sampler2D b; uniform U { vec4 tint; };
        in vec2 uv; in vec2 st; out vec4 color; void main() { color = texture(a, uv) + texture(b, st) + tint; }";
    let interface = compiled("a.frag", text, &options()).reflect().unwrap().entry_points.remove(0);
    assert_eq!(interface.bindings.iter().map(|binding| binding.binding).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!(interface.bindings[0].name, "b");
    assert_eq!(interface.inputs.iter().map(|input| input.location).collect::<Vec<_>>(), [Some(0), Some(1)]);
}

#[test]
fn relaxed_rules_gather_loose_uniforms() {
    let text = "#version 450\nuniform float scale; buffer B { float x; }; void main() { x *= scale; }";
    let reflection = compiled("a.comp", text, &Options { relaxed_rules: true, ..options() }).reflect().unwrap();
    assert!(reflection.entry_points[0].bindings.iter().any(|binding| binding.name == "gl_DefaultUniformBlock"));
}

#[test]
fn a_preamble_may_declare_things_and_leaves_line_numbers_alone() {
    let preamble = "#extension GL_KHR_shader_subgroup_basic : require\nconst int TEN = 2 * FIVE; // no newline".into();
    let options = Options { preamble, defines: vec![("FIVE".into(), "5".into())], ..options() };
    let text = "// first\n#version 450 /* second\n third */\nlayout(local_size_x = TEN + __LINE__) in;
        #extension GL_EXT_scalar_block_layout : require\nvoid main() { subgroupBarrier(); }";
    assert_eq!(width(&compiled("a.comp", text, &options)), 14);
}

#[test]
fn line_numbers_hold_under_the_old_meaning_of_line() {
    let options = Options { preamble: "\n\nconst int x = 1;".into(), ..options() };
    let error = compile_error("a.vert", "#version 140\nvoid main() {\n  missing;\n}", &options);
    assert_eq!(error.diagnostics()[0].location.as_ref().unwrap().line, 3);
}

#[test]
fn a_define_cannot_reach_past_its_line() {
    for value in ["1\nvoid f() {}", "1 \\", "1 /* open"] {
        let options = Options { defines: vec![("N".into(), value.into())], ..options() };
        assert!(matches!(compile_error("a.comp", &sized_by("", "N"), &options), Error::BadDefine { .. }), "{value}");
    }
}

#[test]
fn includes_are_found_beside_their_includer_and_in_include_folders() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let near = write(
        root,
        "parts/near.glsl",
        "#include \"sibling.glsl\"\n#include <far.glsl>\nconst int NEAR = SIBLING + FAR;",
    );
    let sibling = write(root, "parts/sibling.glsl", "\u{feff}const int SIBLING = __LINE__;\r\n");
    let far = write(root, "library/far.glsl", "const int FAR = 10;");
    write(root, "parts/far.glsl", "angle brackets do not look here");
    let source =
        Source::new(root.join("a.comp"), sized_by("#include \"parts\\near.glsl\" // comment", "NEAR + 100 * __LINE__"));
    let result = compile(&source, &Options { include_dirs: vec![root.join("library")], ..options() }).unwrap();
    assert_eq!(width(&result.module), 311);
    assert_eq!(result.includes, [near, sibling, far]);
}

#[test]
fn only_active_includes_are_followed() {
    let head = "#if defined(ABSENT) || VULKAN != 100\n#include \"absent\"\n#else\n#include \"five\"\n#endif
        /*\n#include \"absent\"\n*/\n// continued \\\n#include \"absent\"";
    let options = Options { headers: vec![Source::new("five", "#define N 5")], ..options() };
    assert_eq!(width(&compiled("a.comp", &sized_by(head, "N"), &options)), 5);
}

#[test]
fn guards_and_pragma_once_allow_repeats_and_mutual_includes() {
    let headers = vec![
        Source::new("a", "#ifndef A\n#define A\n#include \"b\"\nconst int a = b + 1;\n#endif"),
        Source::new("b", "#pragma once\n#include \"a\"\nconst int b = 6;"),
    ];
    let options = Options { headers, preamble: "#include \"a\"".into(), ..options() };
    let result = compile(&Source::new("a.comp", sized_by("#include \"a\"\n#include \"b\"", "a")), &options).unwrap();
    assert_eq!((width(&result.module), result.warnings), (7, vec![]));
}

#[test]
fn an_include_cycle_is_an_error_however_the_path_is_spelt() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "sub/a.glsl", "#include \"../sub/./a.glsl\"\n#include \"a.glsl\"\n");
    let error = compile_error(folder.path().join("a.comp"), &sized_by("#include \"sub/a.glsl\"", "1"), &options());
    assert!(error.diagnostics()[0].message.starts_with("include cycle"), "{error}");
}

#[test]
fn includes_that_double_at_each_level_are_refused() {
    let level = |at: usize| Source::new(format!("{at}"), format!("#include <{0}>\n#include <{0}>\n", at + 1));
    let headers = (0..40).map(level).chain([Source::new("40", "\n")]).collect();
    let error = compile_error("a.comp", &sized_by("#include <0>", "1"), &Options { headers, ..options() });
    assert!(error.diagnostics()[0].message.contains("limit"), "{error}");
}

#[test]
fn a_file_compiles_alike_however_it_was_saved() {
    let clean = "#version 450\n#define N \\\n 3\nlayout(local_size_x = N) in;\nvoid main() {}\n";
    let options = Options { debug_info: true, ..options() };
    let expected = compiled("a.comp", clean, &options);
    for saved in [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replace('\n', "\r")] {
        assert_eq!(compiled("a.comp", &saved, &options).words(), expected.words());
    }
    let latin_1 = [clean.as_bytes(), b"// caf\xe9"].concat();
    assert_eq!(width(&compile(&Source::from_bytes("a.comp", &latin_1), &options).unwrap().module), 3);
}

#[test]
fn junk_is_an_error() {
    assert!(matches!(compile_error("a.comp", " \n", &options()), Error::Empty { .. }));
    assert!(matches!(
        compile_error("a.comp", "#version 450\nvoid main() {}\0", &options()),
        Error::NotText { line: 2, .. }
    ));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let junk: Vec<u8> = (0..random.usize(1..300)).map(|_| random.u8(1..)).collect();
        let error = compile(&Source::from_bytes("a.comp", &junk), &options()).unwrap_err();
        assert!(error.to_string().contains("a.comp"));
    }
}

#[test]
fn a_very_long_expression_does_not_overflow_the_stack() {
    let text =
        format!("#version 450\nbuffer B {{ int a; }};\nvoid main() {{ int x = a; a = x{}; }}", "+x".repeat(20_000));
    let module = compile(&Source::new("a.comp", text), &options()).unwrap().module;
    assert_eq!(module.instructions().filter(|instruction| instruction.op == Op::IAdd).count(), 20_000);
    let endless = format!("void main() {{ int x = 1; x = x{}; }}", "+x".repeat(2_000_000));
    assert!(compile_error("a.comp", &endless, &options()).to_string().contains("limit"));
}

#[test]
fn optimising_folds_and_inlines() {
    let text = "#version 450\nbuffer B { int a; }; int twice(int x) { return 2 * x; } void main() { a = twice(4); }";
    let module = compiled("a.comp", text, &Options { optimize: true, ..options() });
    assert_eq!(module.functions().len(), 1);
    assert!(module.instructions().all(|instruction| instruction.op != Op::IMul));
    validate(&module, Some(TargetEnv::Vulkan1_1)).unwrap();
}

#[test]
fn line_numbers_name_the_file_that_they_are_in() {
    let headers = vec![Source::new("odd \\ name", "\n\nvoid store() { a = 1; }")];
    let text = "#version 450\nbuffer B { int a; };\n#include <odd \\ name>\nvoid main() { store(); a = 2; }";
    let module = compiled("a.comp", text, &Options { headers, debug_info: true, ..options() });
    let (mut line, mut stores) = (None, Vec::new());
    for instruction in module.instructions() {
        match instruction.op {
            Op::Line => line = Some((module.string(instruction.operands[0]).unwrap(), instruction.operands[1])),
            Op::Store => stores.extend(line.clone()),
            _ => {}
        }
    }
    assert_eq!(stores, [("a.comp".into(), 4), ("odd \\ name".into(), 3)]);
}

#[test]
fn threads_give_the_same_words() {
    let all =
        || CLASSIC_STAGES.map(|(extension, _, body)| compiled(format!("a.{extension}"), body, &options()).into_words());
    let results = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(all)).map(|thread| thread.join().unwrap()));
    assert!(results.iter().all(|words| *words == all()));
}
