#version 450
// One invocation an item: finds its rectangle of tiles under this frame's view, and reserves a cell for each tile.
// Reads Scene. Writes RECTANGLE and chunkOwners, and clears Tiles and the counters.
#include "common.glsl"
#include "scan.glsl"
layout(local_size_x = GROUP) in;

shared uint firstChunk;

// Every operation here keeps the order of its operands, so an item inside a layer's bounds stays inside its tiles.
ivec4 tilesTouched(vec4 bounds) {
    vec2 a = toPixels(bounds.xy), b = toPixels(bounds.zy), c = toPixels(bounds.xw), d = toPixels(bounds.zw);
    vec2 corner = vec2(halves(frame.pieceCorner) >> TILE_BITS), limit = vec2(pieceTiles());
    vec2 low = clamp(floor(min(min(a, b), min(c, d)) * (1.0 / float(TILE))) - corner, vec2(0.0), limit);
    vec2 high = clamp(ceil(max(max(a, b), max(c, d)) * (1.0 / float(TILE))) - corner, vec2(0.0), limit);
    return all(lessThan(low, high)) ? ivec4(low, high - low) : ivec4(0);
}

void main() {
    if (halted != 0u) return;
    uint lane = gl_LocalInvocationID.x;
    if (gl_GlobalInvocationID.x == 0u) {
        segmentsNeeded = recordsNeeded = segmentTop = listTop = heavyJobs = lightJobs = deepTiles = 0u;
    }
    for (uint tile = gl_GlobalInvocationID.x; tile < tileCount(); tile += gl_NumWorkGroups.x * GROUP) {
        tiles[tile] = Tile(0u, 0u, 0u, 0u);
    }

    for (uint group = gl_WorkGroupID.x; group * GROUP < frame.itemCount; group += gl_NumWorkGroups.x) {
        uint item = group * GROUP + lane, flags = 0u;
        ivec4 rectangle = ivec4(0);
        if (item < frame.itemCount) {
            flags = ITEM_PAINT(item).z;
            // The end of a layer shares the cells of its start.
            if ((flags & KIND) < POP) rectangle = tilesTouched(ITEM_BOUNDS(item));
        }
        // The group's items take whole chunks, in order, so that `resolve` can find a cell's item by bisection.
        uint cellCount = uint(rectangle.z * rectangle.w), cellsBefore = scan(cellCount) - cellCount;
        uint chunks = (sumOfAll() + GROUP - 1u) / GROUP;
        if (lane == 0u) firstChunk = atomicAdd(chunkTop, chunks);
        SYNC();
        uint first = firstChunk;
        if (first + chunks > frame.chunkCapacity) {
            if (lane == 0u) atomicOr(lacksChunks, 1u);
            rectangle = ivec4(0);
            chunks = 0u;
        }
        if (item < frame.itemCount) {
            RECTANGLE(item) = uvec4(joined(rectangle.xy), joined(rectangle.zw), first * GROUP + cellsBefore, flags);
        }
        for (uint chunk = lane; chunk < chunks; chunk += GROUP) chunkOwners[first + chunk] = group;
    }
    REPORT_LOOP_CAP(cappedBeforeFine)
}
