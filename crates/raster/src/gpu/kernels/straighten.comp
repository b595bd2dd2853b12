#version 450
// One invocation a pixel: divides a premultiplied colour by its alpha, in place.
layout(local_size_x = GROUP) in;

#if FORMAT == FORMAT_RGBA8
layout(std430, binding = 0) restrict buffer Pixels { uint pixels[]; };

// In integers, so that halves round up on every driver, as they do on the host.
uint straight(uint pixel) {
    uint alpha = pixel >> 24;
    uvec3 colour = uvec3(pixel, pixel >> 8, pixel >> 16) & 255u;
    colour = min((colour * 510u + alpha) / max(2u * alpha, 1u), 255u);
    return colour.r | colour.g << 8 | colour.b << 16 | alpha << 24;
}
#else
layout(std430, binding = 0) restrict buffer Pixels { vec4 pixels[]; };

vec4 straight(vec4 pixel) { return pixel.a > 0.0 ? vec4(min(pixel.rgb / pixel.a, 1.0), pixel.a) : pixel; }
#endif

void main() {
    uint at = gl_GlobalInvocationID.x;
    if (at < uint(pixels.length())) pixels[at] = straight(pixels[at]);
}
