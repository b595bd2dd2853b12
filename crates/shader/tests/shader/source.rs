//! Embedded source, and decompiling.

use drypoint_shader::{
    Client, DecompileOptions, Language, Options, Recovered, Source, TargetEnv, decompile, recover_source,
};

use crate::{BUSY_FRAGMENT, assembled, compiled, options};

const PLAIN: &str = "uniform highp sampler2D image; in highp vec2 uv; out highp vec4 color;
        void main() { color = texture(image, uv); }";

/// An empty compute shader, with `debug` among its debug instructions and `declarations` after its types.
fn empty_with(debug: &str, declarations: &str) -> String {
    format!(
        "OpCapability Shader\nOpExtension \"SPV_KHR_non_semantic_info\"\n\
        %info = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
        OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n\
        OpExecutionMode %main LocalSize 1 1 1\n{debug}
        %void = OpTypeVoid\n%signature = OpTypeFunction %void\n{declarations}
        %main = OpFunction %void None %signature\n%entry = OpLabel\nOpReturn\nOpFunctionEnd"
    )
}

#[test]
fn embedded_source_is_the_exact_text_however_long() {
    let text = format!("#version 450\n#include <header>\n// {}\nvoid main() {{}}\n", "é".repeat(300_000));
    for (target_env, optimize) in [(TargetEnv::Vulkan1_0, false), (TargetEnv::Vulkan1_3, true)] {
        let headers = vec![Source::new("header", "const int unused = 1;")];
        let options = Options {
            debug_info: true,
            optimize,
            target_env: Some(target_env),
            headers,
            preamble: "#define A".into(),
            ..options()
        };
        let found = recover_source(&compiled("a.comp", &text, &options), None, None).unwrap();
        assert!(found.source == text);
        assert_eq!((found.language.as_str(), found.decompiled, found.file.as_deref()), ("glsl", false, Some("a.comp")));
        assert_eq!(found.includes.iter().map(|file| file.name.as_str()).collect::<Vec<_>>(), ["<preamble>", "header"]);
    }
}

#[test]
fn glslangs_own_comments_are_not_part_of_the_source() {
    let debug = "%name = OpString \"a\"\nOpSource GLSL 450 %name \"// OpModuleProcessed client vulkan100\n#line 1\n\
        #version 450\n\"";
    assert_eq!(recover_source(&assembled(&empty_with(debug, "")), None, None).unwrap().source, "#version 450\n");
}

#[test]
fn non_semantic_debug_information_gives_the_main_file_first() {
    let strings = "%a = OpString \"a.h\"\n%b = OpString \"b.hlsl\"\n%first = OpString \"void \"\n\
        %second = OpString \"main() {}\"";
    let declarations = "%uint = OpTypeInt 32 0\n%five = OpConstant %uint 5
        %header = OpExtInst %void %info DebugSource %a %first\n%source = OpExtInst %void %info DebugSource %b %first
        %more = OpExtInst %void %info DebugSourceContinued %second
        %unit = OpExtInst %void %info DebugCompilationUnit %five %five %source %five";
    let found = recover_source(&assembled(&empty_with(strings, declarations)), None, None).unwrap();
    assert_eq!((found.source.as_str(), found.language.as_str(), found.decompiled), ("void main() {}", "hlsl", false));
}

#[test]
fn without_embedded_source_the_modules_own_language_and_version_are_used() {
    for (client, version, language) in
        [(Client::Vulkan, "440", "glsl"), (Client::Vulkan, "310 es", "essl"), (Client::OpenGlEs, "300 es", "essl")]
    {
        let options = Options { client, ..options() };
        let module = compiled("a.frag", &format!("#version {version}\n{PLAIN}"), &options);
        let found = recover_source(&module, None, None).unwrap();
        assert!(found.source.starts_with(&format!("#version {version}\n")), "{}", found.source);
        assert_eq!((found.language.as_str(), found.decompiled), (language, true));
        assert_eq!(compiled("a.frag", &found.source, &options).stats().unwrap().module, module.stats().unwrap().module);
    }
    for (source, language, part) in [
        ("OpSource HLSL 600", "hlsl", "[numthreads(1, 1, 1)]"),
        ("OpSource WGSL 1", "glsl", "#version 460"),
        ("", "glsl", "#version 460"),
    ] {
        let found = recover_source(&assembled(&empty_with(source, "")), None, None).unwrap();
        assert!(found.language == language && found.source.contains(part), "{found:?}");
    }
}

#[test]
fn another_language_is_decompiled_even_if_source_is_embedded() {
    let module = compiled("a.frag", BUSY_FRAGMENT, &Options { debug_info: true, ..options() });
    for (language, part) in
        [(Language::Msl, "metal_stdlib"), (Language::Hlsl, "SV_Target0"), (Language::Essl, "#version 320 es")]
    {
        let found = recover_source(&module, Some(language), None).unwrap();
        assert!(found.decompiled && found.source.contains(part), "{found:?}");
    }
    assert!(!recover_source(&module, Some(Language::Glsl), None).unwrap().decompiled);
    assert!(Recovered::by_decompiling(&module, None, None).unwrap().source.contains("layout(set = 1, binding = 2)"));
    assert!(
        Recovered::by_decompiling(&module, None, Some("other"))
            .unwrap_err()
            .to_string()
            .contains("no entry point \"other\"")
    );
}

#[test]
fn text_for_opengl_compiles_under_opengls_rules_with_samplers_combined() {
    let text = "#version 450\nlayout(set = 1, binding = 4) uniform texture2D image;
        layout(set = 1, binding = 1) uniform sampler near;
        layout(location = 0) in vec2 at; layout(location = 0) out vec4 color;
        void main() { color = texture(sampler2D(image, near), at); }";
    let module = compiled("a.frag", text, &options());
    let text = decompile(&module, &DecompileOptions { for_opengl: true, ..Default::default() }).unwrap();
    let bindings = compiled("a.frag", &text, &Options { client: Client::OpenGl, ..options() })
        .reflect()
        .unwrap()
        .entry_points
        .remove(0)
        .bindings;
    assert_eq!(bindings.iter().map(|it| (it.binding, it.name.as_str())).collect::<Vec<_>>(), [(4, "image")]);
}

#[test]
fn hlsl_takes_the_number_of_workgroups_from_a_constant_buffer() {
    let source = "#version 450\nlayout(binding = 0) buffer B { uint n; };\nvoid main() { n = gl_NumWorkGroups.x; }";
    let found = recover_source(&compiled("a.comp", source, &options()), Some(Language::Hlsl), None).unwrap();
    assert!(found.source.contains("cbuffer SPIRV_Cross_NumWorkgroups"), "{found:?}");
}
