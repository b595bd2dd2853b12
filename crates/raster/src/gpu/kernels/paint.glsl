// The colours of gradients and textures, premultiplied. gradient.rs and textures.rs write what is read here.

vec4 unpackColour(uvec2 words) { return vec4(unpackUnorm2x16(words.x), unpackUnorm2x16(words.y)); }

vec2 transformed(vec4 linear, vec2 shift, vec2 point) { return linear.xy * point.x + linear.zw * point.y + shift; }

// The colour at offset `t` among `count` stops from `first`.
vec4 stopColour(uint first, uint count, float t) {
    for (uint spans = count - 1u; spans > 1u; spans -= spans >> 1) {
        if (uintBitsToFloat(scene[first + (spans >> 1)].z) <= t) first += spans >> 1;
    }
    uvec4 from = scene[first], to = scene[first + 1u];
    float share = t >= uintBitsToFloat(to.z) ? 1.0 : max(t - uintBitsToFloat(from.z), 0.0) * uintBitsToFloat(from.w);
    vec4 start = unpackColour(from.xy), straight = start + share * (unpackColour(to.xy) - start);
    return vec4(straight.rgb * straight.a, straight.a);
}

// The offset of `point` in a radial gradient, and whether it has one. ramp.rs derives the equation.
bool radialOffset(vec2 point, vec4 circles, bool isCone, out float t) {
    float d = circles.x, r = circles.y, dr = circles.z, a = circles.w;
    float b = point.x * d + r * dr, c = dot(point, point) - r * r, reach = point.x * dr + r * d;
    float discriminant = reach * reach - a * point.y * point.y, root = sqrt(max(discriminant, 0.0));
    // In this form neither root loses its digits when `a` is small.
    float q = b + (b < 0.0 ? -root : root), near = q != 0.0 ? c / q : 0.0, far = a != 0.0 ? q / a : near;
    float larger = max(near, far), smaller = min(near, far);
    bool takesLarger = isCone ? r + larger * dr >= 0.0 : dr > 0.0;
    t = takesLarger ? larger : smaller;
    return !isCone || (discriminant >= 0.0 && (q != 0.0 || a != 0.0) && r + t * dr >= 0.0);
}

// The angle of `point` from the x axis towards the y axis, from 0 to just below 1 turn.
float turns(vec2 point) {
    const float TURNS_PER_RADIAN = 0.15915494;
    float t = point == vec2(0.0) ? 0.0 : atan(point.y, point.x) * TURNS_PER_RADIAN;
    return min(t < 0.0 ? t + 1.0 : t, 0.9999999);
}

vec4 gradientAt(uint link, vec2 pixel) {
    uint at = 2u * frame.itemCount + link;
    uvec4 header = scene[at + 1u];
    vec2 point = transformed(frame.fromPixelsLinear, frame.fromPixelsShift, pixel);
    point = transformed(uintBitsToFloat(scene[at]), uintBitsToFloat(header.xy), point);
    float t = (header.z & CONIC) != 0u ? turns(point) : point.x;
    if ((header.z & RADIAL) != 0u) {
        vec4 circles = uintBitsToFloat(scene[at + 2u]);
        if (!radialOffset(point, circles, (header.z & CONE) != 0u, t)) return vec4(0.0);
    }
    if ((header.z & REPEAT) != 0u) t = fract(t);
    if ((header.z & REFLECT) != 0u) t = 1.0 - abs(2.0 * fract(0.5 * t) - 1.0);
    return stopColour(at + GRADIENT_HEADER, header.w, t);
}

#if LEVEL >= LEVEL_FULL
// Three words of 16 bytes for each `Placement`.
layout(std430, binding = 8) readonly restrict buffer Placements { uvec4 placements[]; };
layout(std430, binding = 9) readonly restrict buffer Texels { uint texels[]; };

uint texelIndex(float coordinate, float size, bool repeats) {
    if (repeats) coordinate -= size * floor((coordinate + 0.5) / size);
    return uint(clamp(coordinate, 0.0, size - 1.0));
}

// The weight of a texel at `distance`, in a filter that reads `taps` of them along each axis.
float tapWeight(uint taps, float distance) {
    if (taps < 4u) return taps == 1u ? 1.0 : 1.0 - distance;
    // Mitchell and Netravali's cubic, with B = C = 1 / 3.
    vec4 terms = distance < 1.0 ? vec4(21.0, -36.0, 0.0, 16.0) : vec4(-7.0, 36.0, -60.0, 32.0);
    return (((terms.x * distance + terms.y) * distance + terms.z) * distance + terms.w) * (1.0 / 18.0);
}

vec4 textureAt(uint link, vec2 pixel) {
    vec4 shiftAndSize = uintBitsToFloat(placements[3u * link + 1u]);
    uvec4 header = placements[3u * link + 2u];
    uint taps = header.y, flags = header.z;
    vec2 point = transformed(uintBitsToFloat(placements[3u * link]), shiftAndSize.xy, pixel), size = shiftAndSize.zw;
    vec2 first = floor(point - 0.5 * (float(taps) - 1.0));
    vec4 sum = vec4(0.0);
    for (uint tap = 0u; tap < taps * taps; tap++) {
        vec2 texel = first + vec2(tap & (taps - 1u), tap >> (taps >> 1)), distance = abs(texel + 0.5 - point);
        uint x = texelIndex(texel.x, size.x, (flags & REPEATS_X) != 0u);
        uint y = texelIndex(texel.y, size.y, (flags & REPEATS_Y) != 0u);
        vec4 colour = unpackUnorm4x8(texels[header.x + y * uint(size.x) + x]);
        sum += tapWeight(taps, distance.x) * tapWeight(taps, distance.y) * colour;
    }
    // A cubic overshoots.
    sum = clamp(sum, 0.0, clamp(sum.a, 0.0, 1.0));
    vec2 inside = clamp(min(point, size - point) + 0.5, 0.0, 1.0);
    return (flags & BOUNDED) != 0u ? sum * (inside.x * inside.y) : sum;
}
#endif

// `paint` is the item's ITEM_PAINT. The colour of a gradient or texture is its opacity.
vec4 paintAt(uvec4 paint, vec2 pixel) {
#if LEVEL >= LEVEL_FULL
    if ((paint.z & KIND) == TEXTURE) return unpackColour(paint.xy) * textureAt(paint.w, pixel);
#endif
    return unpackColour(paint.xy) * gradientAt(paint.w, pixel);
}
