#version 450
#include "light.glsl"

layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(push_constant) uniform Sun { vec3 to_light; };

layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(texture(albedo, uv).rgb * lambert(normal, to_light), 1);
}
