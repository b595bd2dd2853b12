#version 450
// One invocation a record: drops it if an opaque item hides it, and else adds it to its tile's list, in any order.
// Reads RECORD and Scene. Writes ENTRY, KEY and the list of deep tiles, and zeroes the cells that are still in use.
#include "common.glsl"
layout(local_size_x = GROUP) in;

void main() {
    uint count = lacksRoom() ? 0u : recordsNeeded;
    for (uint index = gl_GlobalInvocationID.x; index < count; index += gl_NumWorkGroups.x * GROUP) {
        uvec4 record = RECORD(index);
        uint tile = record.x, item = record.y, flags = ITEM_PAINT(item).z & (HAS_EDGES - 1u);
        Cell cell = Cell(0u, 0);
        if (record.z != NONE) {
            cell = cells[record.z];
            cells[record.z] = Cell(0u, 0);
        }
        if (item < tiles[tile].top) continue;

        uint place = atomicAdd(tiles[tile].count, 1u), at = tiles[tile].first + place;
        if (place == DEEP_LIST) tiles[atomicAdd(deepTiles, 1u)].deep = tile;
        flags |= uint(cell.winding) << WINDING_SHIFT | (record.w != 0u ? HAS_EDGES : 0u);
        if (hasOption(ALL_ALIASED)) flags |= ALIASED;
        KEY(at) = uvec2(item, record.w);
        ENTRY(at) = uvec4(cell.segments, tile + 1u, item, flags);
    }
    REPORT_LOOP_CAP(cappedBeforeFine)
}
