//! Reflection. Expected offsets follow from the std140 and std430 rules.

use drypoint_shader::spirv::spv::BuiltIn;
use drypoint_shader::spirv::{self, Access, Interface, Layout, Shape};
use drypoint_shader::{Options, Stage, TargetEnv};
use serde_json::json;

use crate::{BUSY_FRAGMENT, assembled, compiled, options};

fn interface(name: &str, text: &str) -> Interface {
    compiled(name, text, &options()).reflect().unwrap().entry_points.remove(0)
}

fn places(layout: &Layout) -> Vec<(u64, u64)> {
    layout.members().iter().map(|member| (member.offset, member.layout.size)).collect()
}

#[test]
fn sizes_given_by_id_are_resolved() {
    let options = Options { target_env: Some(TargetEnv::Vulkan1_3), ..options() };
    let module = compiled("spec_sizes.comp", include_str!("../cases/spec_sizes.comp"), &options);
    let reflection = module.reflect().unwrap();
    let (interface, constant) = (&reflection.entry_points[0], &reflection.spec_constants[0]);
    assert_eq!(interface.workgroup_size, Some([24, 2, 1]));
    assert_eq!((constant.spec_id, constant.name.as_str(), constant.default.bits), (7, "TAPS", 5));
    let block = &interface.bindings[0].layout;
    assert_eq!((block.size, block.members()[0].layout.to_string()), (20, "float[5]".into()));
    assert_eq!(module.specialize(&[(7, 9)]).unwrap().reflect().unwrap().entry_points[0].bindings[0].layout.size, 36);
    assert_eq!(module.specialize(&[(8, 9)]).unwrap_err(), spirv::Error::UnknownSpecConstant { spec_id: 8 });
}

#[test]
fn a_specialised_workgroup_size_reaches_the_arrays_that_it_sizes() {
    let text = "#version 450\nlayout(local_size_x_id = 4, local_size_x = 8, local_size_y = 3) in;
        shared float tile[gl_WorkGroupSize.x * gl_WorkGroupSize.y]; void main() { tile[0] = 1; }";
    for target_env in [TargetEnv::Vulkan1_0, TargetEnv::Vulkan1_3] {
        let module = compiled("a.comp", text, &Options { target_env: Some(target_env), ..options() });
        let interface = module.specialize(&[(4, 10)]).unwrap().reflect().unwrap().entry_points.remove(0);
        assert_eq!((interface.workgroup_size, interface.shared_memory), (Some([10, 3, 1]), 120));
        assert_eq!(interface.workgroup_size_spec_ids, [Some(4), None, None]);
    }
}

#[test]
fn operations_on_specialisation_constants_agree_with_glslangs_own_folding() {
    let expressions = [
        "(A + B) * 3 - A / 2",
        "A % 5 + (-B >> 1) + (B << 2) + 100",
        "int((uint(A) | 8u) ^ 3u) & ~B",
        "(A > B && !FLAG) || A == 17 ? 4 : 9",
        "ivec3(A, B, 2).zyx.y + (ivec2(A, B) * 2).x",
        "int(uint(-B) >> 28) + int(uint(-A) < 5u) + int(-A < 5)",
    ];
    for expression in expressions {
        let size = |[a, b, flag]: [&str; 3]| {
            let text = format!(
                "#version 450\n{a} const int A = 17; {b} const int B = 6; {flag} const bool FLAG = true;
                buffer Block {{ int data[{expression}]; }}; void main() {{ data[0] = 1; }}"
            );
            interface("a.comp", &text).bindings[0].layout.size
        };
        assert_eq!(
            size(["layout(constant_id = 0)", "layout(constant_id = 1)", "layout(constant_id = 2)"]),
            size([""; 3]),
            "{expression}"
        );
    }
}

#[test]
fn every_descriptor_type_has_vulkans_name() {
    let text = "#version 460\n#extension GL_EXT_ray_query : require
        layout(binding = 0) uniform sampler a; layout(binding = 1) uniform sampler2D b;
        layout(binding = 2) uniform texture2D c;
        layout(binding = 3, r32f) uniform image2D d; layout(binding = 4) uniform samplerBuffer e;
        layout(binding = 5, r32f) uniform imageBuffer f; layout(binding = 6) uniform G { vec4 g; };
        layout(binding = 7) buffer H { vec4 h; };
        layout(binding = 8, input_attachment_index = 2) uniform subpassInput i;
        layout(binding = 9) uniform accelerationStructureEXT j; layout(binding = 10) uniform textureBuffer k;
        void main() {
            h = texture(sampler2D(c, a), g.xy) + texture(b, g.xy) + imageLoad(d, ivec2(0)) + texelFetch(e, 0)
                + imageLoad(f, 0) + subpassLoad(i) + texelFetch(k, 0);
            rayQueryEXT query; rayQueryInitializeEXT(query, j, 0, 0, g.xyz, 0, g.xyz, 1);
        }";
    let expected = "sampler combined_image_sampler sampled_image storage_image uniform_texel_buffer \
        storage_texel_buffer \
        uniform_buffer storage_buffer input_attachment acceleration_structure uniform_texel_buffer";
    // Vulkan 1.0 marks a storage buffer with a decoration, and later versions with a storage class.
    for target_env in [TargetEnv::Vulkan1_0, TargetEnv::Vulkan1_2] {
        let reflection =
            compiled("a.frag", text, &Options { target_env: Some(target_env), ..options() }).reflect().unwrap();
        let kinds: Vec<_> =
            reflection.entry_points[0].bindings.iter().map(|binding| binding.kind.to_string()).collect();
        assert_eq!(kinds.join(" "), expected);
    }
}

#[test]
fn bindings_are_sorted_and_counted_and_the_unused_are_set_apart() {
    let text = "#version 450\n#extension GL_EXT_nonuniform_qualifier : require
        layout(set = 2, binding = 0) uniform sampler2D bindless[];
        layout(set = 0, binding = 5) uniform sampler2D unused;
        layout(set = 0, binding = 9) buffer Out { vec4 value; uint at; } outs[3];
        void main() { outs[1].value = textureLod(bindless[outs[0].at], vec2(0), 0); }";
    let reflection = compiled("a.comp", text, &options()).reflect().unwrap();
    let rows = reflection.entry_points[0]
        .bindings
        .iter()
        .map(|it| (it.set, it.binding, it.name.as_str(), it.count, it.runtime_array));
    assert_eq!(rows.collect::<Vec<_>>(), [(0, 9, "outs", 3, false), (2, 0, "bindless", 0, true)]);
    assert_eq!(reflection.unused_bindings[0].name, "unused");
}

#[test]
fn each_entry_point_has_what_its_own_calls_reach() {
    let module = assembled(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %first \"first\"\nOpEntryPoint GLCompute %second \"second\"\n\
        OpExecutionMode %second LocalSize 2 3 4
        OpDecorate %group DescriptorSet 3\n%group = OpDecorationGroup\nOpGroupDecorate %group %a %b
        OpDecorate %a Binding 1\nOpDecorate %b Binding 0
        %void = OpTypeVoid\n%signature = OpTypeFunction %void\n%uint = OpTypeInt 32 0
        %two = OpConstant %uint 2\n%three = OpConstant %uint 3\n%sampler = OpTypeSampler
        %row = OpTypeArray %sampler %two\n%grid = OpTypeArray %row %three\n\
        %pointer = OpTypePointer UniformConstant %grid
        %a = OpVariable %pointer UniformConstant\n%b = OpVariable %pointer UniformConstant
        %first = OpFunction %void None %signature\n%1 = OpLabel\n%2 = OpFunctionCall %void %leaf\nOpReturn\n\
        OpFunctionEnd
        %second = OpFunction %void None %signature\n%3 = OpLabel\n%4 = OpFunctionCall %void %middle\nOpReturn\n\
        OpFunctionEnd
        %middle = OpFunction %void None %signature\n%5 = OpLabel\n%6 = OpLoad %grid %b\n\
        %7 = OpFunctionCall %void %leaf\nOpReturn\nOpFunctionEnd
        %leaf = OpFunction %void None %signature\n%8 = OpLabel\n%9 = OpLoad %grid %a\nOpReturn\nOpFunctionEnd",
    );
    let entry_points = module.reflect().unwrap().entry_points;
    let rows = |at: usize| {
        entry_points[at].bindings.iter().map(|it| (it.set, it.binding, it.count, it.stage.unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(rows(0), [(3, 1, 6, Stage::Vertex)]);
    assert_eq!(rows(1), [(3, 0, 6, Stage::Compute), (3, 1, 6, Stage::Compute)]);
    assert_eq!([entry_points[0].workgroup_size, entry_points[1].workgroup_size], [None, Some([2, 3, 4])]);
}

#[test]
fn access_is_what_the_code_does() {
    let text = "#version 450
        layout(binding = 0) buffer A { float a; }; layout(binding = 1) buffer B { float b; };
        layout(binding = 2) buffer C { uint c; };
        layout(binding = 3) buffer D { float d[]; }; layout(binding = 4, r32f) uniform image2D e;
        layout(binding = 5, r32ui) uniform uimage2D f;
        layout(binding = 6) uniform sampler2D g;
        vec4 fetch(sampler2D image) { return texelFetch(image, ivec2(0), 0); }
        void main() { b = a; atomicAdd(c, d.length()); imageStore(e, imageSize(e), fetch(g));
        imageAtomicAdd(f, ivec2(0), 1); }";
    let access: Vec<_> = interface("a.comp", text).bindings.iter().map(|binding| binding.access).collect();
    assert_eq!(
        access,
        [
            Access::READ,
            Access::WRITE,
            Access::READ_WRITE,
            Access::NONE,
            Access::WRITE,
            Access::READ_WRITE,
            Access::READ
        ]
    );
}

#[test]
fn block_layouts_are_nested_with_their_strides() {
    let block = |rules| {
        let text = format!(
            "#version 450\nstruct Inner {{ vec2 p; float q[2]; }};
            layout({rules}) buffer B {{ float a; vec3 b; mat2x3 c; layout(row_major) mat2x3 d; Inner e[2];
            vec3 rest[]; }};
            void main() {{ a = 1; }}"
        );
        interface("a.comp", &text).bindings.remove(0).layout
    };
    let (std140, std430) = (block("std140"), block("std430"));
    assert_eq!(places(&std140), [(0, 4), (16, 12), (32, 32), (64, 48), (112, 96), (208, 0)]);
    assert_eq!(places(&std430), [(0, 4), (16, 12), (32, 32), (64, 24), (88, 32), (128, 0)]);
    assert_eq!(places(std140.members()[4].layout.innermost()), [(0, 8), (16, 32)]);
    assert!(matches!(std430.members()[3].layout.shape, Shape::Matrix { stride: 8, row_major: true, .. }));
    assert!(matches!(std430.members()[5].layout.shape, Shape::Array { stride: 16, length: None, .. }));
}

#[test]
fn a_member_in_an_arrays_padding_ends_the_block() {
    let module = assembled(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        OpDecorate %array ArrayStride 16\nOpMemberDecorate %1 0 Offset 0\nOpMemberDecorate %1 1 Offset 20
        %float = OpTypeFloat 32\n%uint = OpTypeInt 32 0\n%two = OpConstant %uint 2
        %array = OpTypeArray %float %two\n%1 = OpTypeStruct %array %float",
    );
    assert_eq!(module.layout(1).unwrap().size, 24);
}

#[test]
fn a_block_that_points_to_itself_has_a_finite_layout() {
    let text = "#version 450\n#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; int value; };
        layout(push_constant) uniform Push { layout(offset = 16) Node head; }; void main() { head.next.value = 1; }";
    let block = interface("a.comp", text).push_constants.unwrap().layout;
    assert_eq!((block.size, places(&block)), (24, vec![(16, 8)]));
}

#[test]
fn inputs_and_outputs_are_sorted_with_built_ins_last() {
    let text = "#version 450\nlayout(location = 3) in ivec2 b; layout(location = 1) in mat2 a;
        layout(location = 2, component = 1) out float c;
        void main() { c = a[0].x + b.x + gl_VertexIndex; gl_Position = vec4(0); }";
    let Interface { inputs, outputs, .. } = interface("a.vert", text);
    let inputs: Vec<_> =
        inputs.iter().map(|input| (input.location, input.layout.to_string(), input.built_in)).collect();
    assert_eq!(
        inputs,
        [
            (Some(1), "mat2".into(), None),
            (Some(3), "ivec2".into(), None),
            (None, "int".into(), Some(BuiltIn::VertexIndex))
        ]
    );
    assert_eq!((outputs[0].component, outputs[1].name.as_str()), (1, "gl_PerVertex"));
}

#[test]
fn json_has_the_fixed_keys() {
    let value = serde_json::to_value(compiled("a.frag", BUSY_FRAGMENT, &options()).reflect().unwrap()).unwrap();
    let pick =
        |object: &serde_json::Value, keys: &[&str]| json!(keys.iter().map(|&key| &object[key]).collect::<Vec<_>>());
    let entry_point = &value["entry_points"][0];
    assert_eq!(pick(entry_point, &["name", "stage", "workgroup_size"]), json!(["main", "fragment", null]));
    assert_eq!(
        pick(&entry_point["bindings"][2], &["set", "binding", "name", "kind", "count"]),
        json!([1, 2, "images", "combined_image_sampler", 4])
    );
    assert_eq!(entry_point["push_constants"]["size"], 4);
    assert_eq!(pick(&value["spec_constants"][0], &["spec_id", "type", "default"]), json!([1, "int", 3]));
    assert_eq!(json!(interface("a.comp", "void main() {}"))["push_constants"]["size"], 0);
}
