#version 450

layout(set = 0, binding = 0) uniform Camera { mat4 to_clip; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 vertex_normal;
layout(location = 2) in vec2 vertex_uv;
layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 uv;

void main() {
    gl_Position = to_clip * vec4(position, 1);
    normal = vertex_normal;
    uv = vertex_uv;
}
