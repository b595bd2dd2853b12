#version 450
// Divides the colours of premultiplied pixels by their alpha, in place. One invocation is one pixel.

layout(local_size_x = 16, local_size_y = 8) in;
layout(push_constant) uniform Size { uint width; };

#if IS_PACKED
buffer Pixels { uint pixels[]; };
#define LOAD unpackUnorm4x8
#define STORE packUnorm4x8
#else
buffer Pixels { vec4 pixels[]; };
#define LOAD
#define STORE
#endif

void main() {
    uint at = gl_GlobalInvocationID.y * width + gl_GlobalInvocationID.x;
    if (gl_GlobalInvocationID.x >= width || at >= uint(pixels.length())) return;
    vec4 pixel = LOAD(pixels[at]);
    if (pixel.a > 0.0) pixels[at] = STORE(vec4(min(pixel.rgb / pixel.a, 1.0), pixel.a));
}
