#version 450
// Accelerations of n bodies (position, mass); n is a multiple of 256. Grid: n / 256.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { vec4 x[]; };
layout(binding = 1) writeonly buffer Y { vec4 y[]; };
layout(push_constant) uniform P { uint n; };
shared vec4 tile[256];

void main() {
    uint t = gl_LocalInvocationID.x;
    vec3 p = x[gl_GlobalInvocationID.x].xyz, acc = vec3(0.0);
    for (uint base = 0u; base < n; base += 256u) {
        tile[t] = x[base + t];
        barrier();
        for (uint j = 0u; j < 256u; j++) {
            vec4 q = tile[j];
            vec3 d = q.xyz - p;
            float r2 = dot(d, d) + 0.01;
            float r = inversesqrt(r2);
            acc += d * (q.w * r * r * r);
        }
        barrier();
    }
    y[gl_GlobalInvocationID.x] = vec4(acc, 0.0);
}
