// What every fragment kernel starts with. A tensor that folds keeps its order, so an index is a row and a column.
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp isampler2D;
precision highp usampler2D;

uniform int drypoint_output_width;

// The index of the output element that this invocation writes.
int tensorIndex() { return int(gl_FragCoord.y) * drypoint_output_width + int(gl_FragCoord.x); }

// The element of an input at an index, with missing channels as 0 and a missing fourth as 1.
#define DRYPOINT_FETCH(TEXEL, SAMPLER) \
    TEXEL tensorFetch(SAMPLER tensor, int index) { \
        int width = textureSize(tensor, 0).x; \
        return texelFetch(tensor, ivec2(index % width, index / width), 0); \
    }
DRYPOINT_FETCH(vec4, sampler2D)
DRYPOINT_FETCH(ivec4, isampler2D)
DRYPOINT_FETCH(uvec4, usampler2D)
