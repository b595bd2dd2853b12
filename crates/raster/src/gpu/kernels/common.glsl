// What the seven kernels share: the frame's constants, the buffers and their layouts.
//
// They run in the order setup, flatten, resolve, place, list, sort, fine. Each strides over its work, so any grid
// gives the same picture. Names in capitals that are not defined here come from `layout.rs` and `kernels.rs`.
//
// An *item* is a painted shape, or the start or end of a layer. A *cell* is one tile of one item's bounding rectangle.
// A *segment* is the part of a line inside one cell. A *step* is one item's work in one tile.

const int TILE = 1 << TILE_BITS;
// Vertices are snapped to 1 / PIXEL of a pixel.
const int PIXEL_BITS = 12;
const int PIXEL = 1 << PIXEL_BITS;
const uint NONE = 0xffffffffu;

// In a step's flags, beside the item's own. Above them is the winding number at the tile's top left corner.
const uint HAS_EDGES = 1u << 7;
const int WINDING_SHIFT = 8;

// The fields of `Frame` in layout.rs, in camel case.
layout(std140, binding = 10) uniform Frame { FRAME_FIELDS } frame;

// Two words of 16 bytes for each `Item`, then the gradients.
layout(std430, binding = 0) readonly restrict buffer Scene { uvec4 scene[]; };
#define ITEM_BOUNDS(item) uintBitsToFloat(scene[2u * (item)])
// (red and green, blue and alpha, flags, link)
#define ITEM_PAINT(item) scene[2u * (item) + 1u]

// Counters, Cells and the entries' tiles in Work start as zeros. After that each frame cleans up for the next, unless
// it runs out of room: then it and all later frames draw nothing, until the host has made room and zeroed them again.
layout(std430, binding = 1) restrict buffer Counters {
    // Those of `Status` in layout.rs.
    STATUS_FIELDS
    uint chunkTop, segmentTop, listTop, heavyJobs, lightJobs, deepTiles;
    // For each chunk of GROUP cells, the group of GROUP items that owns it.
    uint chunkOwners[];
};

// After `flatten`: a count of segments and a change in winding from the cell on the left.
// After `resolve`: the first segment and the winding at the top left corner.
struct Cell { uint segments; int winding; };
layout(std430, binding = 2) restrict buffer Cells { Cell cells[]; };

// Items before `top` are hidden. The `deep` fields of the first `deepTiles` tiles hold the list of deep tiles.
struct Tile { uint count, top, first, deep; };
layout(std430, binding = 3) restrict buffer Tiles { Tile tiles[]; };

// Segments as they are made: (from, to, cell, place within the cell). `fine` reuses it as the stack of open layers.
layout(std430, binding = 4) restrict buffer Loose { uvec4 loose[]; };

// Segments (from, to), together for each cell; then the sort keys.
layout(std430, binding = 5) restrict buffer Segments { uvec2 segments[]; };
// (item, segments) of ENTRY(i)
#define KEY(i) segments[frame.segmentCapacity + (i)]

#ifndef WORK_ACCESS
#define WORK_ACCESS restrict
#endif
layout(std430, binding = 6) WORK_ACCESS buffer Work { uvec4 work[]; };
// A step in its tile's list, in no order: (first segment, tile + 1, item, flags)
#define ENTRY(i) work[i]
// A step in no list yet: (tile, item, cell, segments)
#define RECORD(i) work[frame.recordCapacity + (i)]
// A step in paint order. The tile's segments are numbered through all its steps:
// (index in Segments less that number, number of the next step's first segment, item, flags)
#define STEP(i) RECORD(i)
// An item's tiles within the piece: (x and y, width and height, first cell, flags)
#define RECTANGLE(item) work[2u * frame.recordCapacity + (item)]
// A tile for `fine`: (x and y, first step, steps, top)
#define JOB(i) RECTANGLE(frame.itemCount + (i))

// GLSL ES does not promise that barrier() alone orders shared memory.
#define SYNC() memoryBarrierShared(); barrier()

ivec2 halves(uint word) { return ivec2(word & 0xffffu, word >> 16); }
uint joined(ivec2 pair) { return uint(pair.x) | uint(pair.y) << 16; }

ivec2 pieceTiles() { return (halves(frame.pieceSize) + TILE - 1) >> TILE_BITS; }
uint tileCount() { return uint(pieceTiles().x * pieceTiles().y); }
bool lacksRoom() { return (lacksChunks | lacksSegments | lacksRecords) != 0u; }
bool hasOption(uint option) { return (frame.options & option) != 0u; }

// Whether a winding number is inside an item with these flags.
bool isInside(int winding, uint flags) {
    return (((flags & EVEN_ODD) != 0u ? winding & 1 : winding) != 0) != ((flags & INVERTED) != 0u);
}

// Two invocations compute each vertex. They must get the same bits or the outline would not close, hence `precise`.
vec2 toPixels(vec2 point) {
    precise vec2 pixel = frame.toPixelsLinear.xy * point.x + frame.toPixelsLinear.zw * point.y + frame.toPixelsShift;
    return pixel;
}

// A segment's end runs from 0 to 65536 on each axis of its tile, and may be a crossing of the left edge. To fit 32
// bits, 1 is taken as 0 and 65535 as 65536, which frees an x of 0 to mark the crossing.
uint packEnd(ivec2 point, bool crossesLeft) {
    return joined(clamp(point, ivec2(crossesLeft ? 0 : 1, 0), ivec2(0xffff)));
}
bool crossesLeftEdge(uint end) { return (end & 0xffffu) == 0u; }
ivec2 unpackEnd(uint end) {
    ivec2 point = halves(end);
    return ivec2(point.x == 1 ? 0 : point.x, point.y) + ((point + 1) >> 16);
}

// Once a driver that caps loops has run out of iterations, it ends every loop after one turn. Each kernel's last act
// is a loop of known length, which shows whether that has happened.
#if LOOPS_ARE_CAPPED
#define REPORT_LOOP_CAP(flag) { \
    uint turns = 0u; \
    for (uint left = frame.probeTurns; left != 0u; left >>= 1) turns = turns << 1 | 1u; \
    if (turns != frame.probeTurns) atomicOr(flag, 1u); \
}
#else
#define REPORT_LOOP_CAP(flag)
#endif
