// Masks, Porter-Duff operators, and the blend modes of CSS Compositing and Blending. Colours that come in and go out are premultiplied.

vec3 straightColour(vec4 colour) { return colour.a > 0.0 ? min(colour.rgb / colour.a, 1.0) : vec3(0.0); }

// How much a mask's pixel lets through.
float maskValue(uint mask, vec4 colour) {
    const vec3 LUMINANCE = vec3(0.2125, 0.7154, 0.0721);
    if (mask == MASK_ALPHA) return colour.a;
    if (mask == MASK_LUMINANCE) return dot(colour.rgb, LUMINANCE);
    vec3 srgb = straightColour(colour);
    vec3 linear = mix(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, lessThanEqual(srgb, vec3(0.04045)));
    return dot(linear, LUMINANCE) * colour.a;
}

float lowest(vec3 colour) { return min(min(colour.r, colour.g), colour.b); }
float highest(vec3 colour) { return max(max(colour.r, colour.g), colour.b); }
float luminosity(vec3 colour) { return dot(colour, vec3(0.3, 0.59, 0.11)); }
float saturation(vec3 colour) { return highest(colour) - lowest(colour); }

vec3 withLuminosity(vec3 colour, float wanted) {
    vec3 offset = colour - luminosity(colour);
    float low = lowest(offset), high = highest(offset);
    if (low < -wanted) offset *= wanted / -low;
    if (high > 1.0 - wanted && high > 0.0) offset *= (1.0 - wanted) / high;
    return wanted + offset;
}

vec3 withSaturation(vec3 colour, float wanted) {
    // Less than this is the rounding of a grey.
    const float LEAST_SATURATION = 1e-5;
    float own = saturation(colour);
    return own > LEAST_SATURATION ? (colour - lowest(colour)) * (wanted / own) : vec3(0.0);
}

vec3 hardLight(vec3 under, vec3 over) {
    return mix(2.0 * under * over, 1.0 - 2.0 * (1.0 - under) * (1.0 - over), greaterThan(over, vec3(0.5)));
}

vec3 softLight(vec3 under, vec3 over) {
    vec3 lifted = mix(sqrt(under), ((16.0 * under - 12.0) * under + 4.0) * under, lessThanEqual(under, vec3(0.25)));
    return under + (2.0 * over - 1.0) * mix(under * (1.0 - under), lifted - under, greaterThan(over, vec3(0.5)));
}

vec3 colourDodge(vec3 under, vec3 over) {
    // Less than this is the rounding of a black.
    const float DARKEST = 1e-6;
    return mix(min(under / max(1.0 - over, DARKEST), 1.0), vec3(0.0), lessThan(under, vec3(DARKEST)));
}

vec3 mixedColour(uint mode, vec3 under, vec3 over) {
    if (mode == BLEND_MULTIPLY) return under * over;
    if (mode == BLEND_SCREEN) return under + over - under * over;
    if (mode == BLEND_OVERLAY) return hardLight(over, under);
    if (mode == BLEND_DARKEN) return min(under, over);
    if (mode == BLEND_LIGHTEN) return max(under, over);
    if (mode == BLEND_COLOR_DODGE) return colourDodge(under, over);
    if (mode == BLEND_COLOR_BURN) return 1.0 - colourDodge(1.0 - under, 1.0 - over);
    if (mode == BLEND_HARD_LIGHT) return hardLight(under, over);
    if (mode == BLEND_SOFT_LIGHT) return softLight(under, over);
    if (mode == BLEND_DIFFERENCE) return abs(under - over);
    if (mode == BLEND_EXCLUSION) return under + over - 2.0 * under * over;

    vec3 colour = mode == BLEND_HUE || mode == BLEND_COLOR ? over : under;
    if (mode == BLEND_HUE || mode == BLEND_SATURATION) {
        colour = withSaturation(colour, saturation(mode == BLEND_HUE ? under : over));
    }
    return withLuminosity(colour, luminosity(mode == BLEND_LUMINOSITY ? over : under));
}

vec4 porterDuff(uint kept, vec4 under, vec4 over, float coverage) {
    uvec4 parts = uvec4(KEEPS_SOURCE_ALONE, KEEPS_SOURCE_IN_BOTH, KEEPS_DESTINATION_ALONE, KEEPS_DESTINATION_IN_BOTH);
    vec4 keeps = vec4(notEqual(parts & kept, uvec4(0u)));
    // Outside the clip, the backdrop is kept whole.
    float underShare = 1.0 + coverage * (keeps.z - 1.0) + over.a * (keeps.w - keeps.z);
    return clamp(over * mix(keeps.x, keeps.y, under.a) + under * underShare, 0.0, 1.0);
}

// `over` has been multiplied by `coverage`, which is that of the layer's clip.
vec4 blended(uint mode, vec4 under, vec4 over, float coverage) {
    if ((mode & PORTER_DUFF) != 0u) return porterDuff(mode, under, over, coverage);
    if (mode == BLEND_PLUS_LIGHTER) return min(under + over, 1.0);
    vec4 both = vec4(mixedColour(mode, straightColour(under), straightColour(over)), 1.0) * (under.a * over.a);
    return both + under * (1.0 - over.a) + over * (1.0 - under.a);
}
