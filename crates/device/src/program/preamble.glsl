// What every fragment kernel starts with. A tensor that folds keeps its order, so an index is a row and a column.
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp isampler2D;
precision highp usampler2D;

uniform int drypoint_output_width;

// The index of the output element that this invocation writes.
int tensorIndex() { return int(gl_FragCoord.y) * drypoint_output_width + int(gl_FragCoord.x); }

ivec2 drypointTexel(int index, ivec2 size) { return ivec2(index % size.x, index / size.x); }

// The element of an input at an index, with missing channels as 0 and a missing fourth as 1.
vec4 tensorFetch(sampler2D tensor, int i) { return texelFetch(tensor, drypointTexel(i, textureSize(tensor, 0)), 0); }
ivec4 tensorFetch(isampler2D tensor, int i) { return texelFetch(tensor, drypointTexel(i, textureSize(tensor, 0)), 0); }
uvec4 tensorFetch(usampler2D tensor, int i) { return texelFetch(tensor, drypointTexel(i, textureSize(tensor, 0)), 0); }
