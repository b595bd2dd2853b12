// A 3 x 3 binomial blur, written for OpenGL. One invocation is one pixel. A linear sample at a pixel's corner is the
// mean of the four pixels that meet there, so four samples do the work of nine.
//
//     drypoint run blur.comp --in source=checks.png --out blurred=blurred.png --size 48,32
#version 430
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D source;
layout(binding = 0, rgba8) writeonly uniform image2D blurred;
// How much of the blur to mix in.
uniform float amount = 1.0;

vec4 around(ivec2 corner) { return textureLod(source, vec2(corner) / vec2(textureSize(source, 0)), 0.0); }

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(blurred)))) return;
    vec4 sum = around(pixel) + around(pixel + ivec2(1, 0)) + around(pixel + ivec2(0, 1)) + around(pixel + 1);
    imageStore(blurred, pixel, mix(texelFetch(source, pixel, 0), sum / 4.0, amount));
}
