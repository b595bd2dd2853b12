#version 450
// Copies an RGB image, or an RGBA one with straight alpha, to premultiplied RGBA pixels. With IS_STORE it instead
// copies back the pixels that have been drawn on since. One invocation is one pixel.

layout(local_size_x = 16, local_size_y = 8) in;
layout(push_constant) uniform Size { uint width; };

#if IS_PACKED
buffer Image { uint image[]; };
buffer Pixels { uint pixels[]; };

uvec4 unpacked(uint pixel) { return uvec4(pixel, pixel >> 8, pixel >> 16, pixel >> 24) & 255u; }
uint repacked(uvec3 colour, uint alpha) { return colour.r | colour.g << 8 | colour.b << 16 | alpha << 24; }

#if CHANNELS == 4
uint load(uint at) {
    uvec4 pixel = unpacked(image[at]);
    return repacked((pixel.rgb * pixel.a + 127u) / 255u, pixel.a);
}

void store(uint at) {
    if (pixels[at] == load(at)) return;
    uvec4 pixel = unpacked(pixels[at]);
    image[at] = repacked(min((pixel.rgb * 510u + pixel.a) / max(2u * pixel.a, 1u), 255u), pixel.a);
}
#else
uint image_byte(uint index) { return image[index / 4u] >> index % 4u * 8u & 255u; }
uint drawn_byte(uint index) { return pixels[index / 3u] >> index % 3u * 8u & 255u; }

uint load(uint at) {
    return repacked(uvec3(image_byte(3u * at), image_byte(3u * at + 1u), image_byte(3u * at + 2u)), 255u);
}

// Pixels share words, so an invocation writes the word with its own index, if there is one.
void store(uint at) {
    if (at >= uint(image.length())) return;
    image[at] = repacked(uvec3(drawn_byte(4u * at), drawn_byte(4u * at + 1u), drawn_byte(4u * at + 2u)), drawn_byte(4u * at + 3u));
}
#endif
#else
buffer Image { float image[]; };
buffer Pixels { vec4 pixels[]; };

vec4 load(uint at) {
    uint first = uint(CHANNELS) * at;
    float alpha = CHANNELS == 4 ? image[first + 3u] : 1.0;
    return vec4(vec3(image[first], image[first + 1u], image[first + 2u]) * alpha, alpha);
}

void store(uint at) {
    vec4 pixel = pixels[at];
    if (pixel == load(at)) return;
    if (CHANNELS == 4 && pixel.a > 0.0 && pixel.a < 1.0) pixel.rgb = min(pixel.rgb / pixel.a, 1.0);
    for (int channel = 0; channel < CHANNELS; channel++) image[uint(CHANNELS) * at + uint(channel)] = pixel[channel];
}
#endif

void main() {
    uint at = gl_GlobalInvocationID.y * width + gl_GlobalInvocationID.x;
    if (gl_GlobalInvocationID.x >= width || at >= uint(pixels.length())) return;
#if IS_STORE
    store(at);
#else
    pixels[at] = load(at);
#endif
}
