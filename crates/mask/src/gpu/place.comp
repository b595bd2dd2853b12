#version 450
// Moves coverage from the atlas to its place among the masks, which start as zeros. A workgroup moves one piece: some
// rows of one tile. Only tiles of labels overlap, but the bytes of different tiles may share a word.

layout(local_size_x = 128) in;

// Mirrors `Piece` in atlas.rs.
struct Piece {
    uint source;
    uint destination;
    uint width;
    uint rows;
    uint label;
};

// Mirrors `Store`.
const uint STORE_FLOAT = 0u;
const uint STORE_BYTE = 1u;

readonly buffer Atlas { float atlas[]; };
readonly buffer Pieces { Piece pieces[]; };
buffer Words { uint words[]; };

layout(push_constant) uniform Placing {
    uint atlas_width;
    uint row_length;
    uint store;
    // The coverage from which a binary mask is 1; 0 if the mask is not binary.
    float threshold;
    // Coverage this near to 0 or 1 is made exact.
    float noise;
};

void main() {
    Piece piece = pieces[gl_WorkGroupID.x];
    for (uint index = gl_LocalInvocationID.x; index < piece.width * piece.rows; index += gl_WorkGroupSize.x) {
        uint row = index / piece.width;
        uint column = index % piece.width;
        float coverage = atlas[piece.source + row * atlas_width + column];
        if (coverage < max(threshold, noise)) continue;
        if (threshold > 0.0 || coverage > 1.0 - noise) coverage = 1.0;

        uint at = piece.destination + row * row_length + column;
        if (store == STORE_FLOAT) {
            words[at] = floatBitsToUint(coverage);
        } else if (store == STORE_BYTE) {
            uint level = threshold > 0.0 ? 1u : uint(coverage * 255.0 + 0.5);
            atomicOr(words[at / 4u], level << (at % 4u * 8u));
        } else {
            atomicMax(words[at], piece.label);
        }
    }
}
