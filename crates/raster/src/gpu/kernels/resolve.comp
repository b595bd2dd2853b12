#version 450
// One invocation a cell: sums the windings along its row, and decides what its item does in that tile. That is
// nothing, or hiding all beneath, or a step, which gets a record and room for its segments.
// Reads RECTANGLE and chunkOwners. Updates Cells, counts into Tiles, and writes RECORD.
#include "common.glsl"
#include "scan.glsl"
layout(local_size_x = GROUP) in;

shared uvec4 rectangles[GROUP];
shared uint groupSegments, groupRecords, firstSegment, firstRecord;

// A layer takes two steps, its start and its end, even where its clip shows nothing of it.
uint stepCount(uint flags, bool hasEdges, bool isCovered) {
    if ((flags & KIND) == PUSH) return !hasEdges && isCovered && (flags & ONLY_CLIPS) != 0u ? 0u : 2u;
    return hasEdges || (isCovered && (flags & (KIND | HIDES)) != (SOLID | HIDES)) ? 1u : 0u;
}

void main() {
    if (halted != 0u) return;
    uint lane = gl_LocalInvocationID.x, chunks = lacksChunks == 0u ? chunkTop : 0u;
    if (gl_GlobalInvocationID.x == 0u) chunksNeeded = chunkTop;
    if (lane == 0u) groupSegments = groupRecords = 0u;
    for (uint chunk = gl_WorkGroupID.x; chunk < chunks; chunk += gl_NumWorkGroups.x) {
        uint index = chunk * GROUP + lane, item = chunkOwners[chunk] * GROUP;
        Cell cell = cells[index];
        rectangles[lane] = item + lane < frame.itemCount ? RECTANGLE(item + lane) : uvec4(0u, 0u, NONE, 0u);
        uint sum = scan(uint(cell.winding));

        // The last item that starts at or before this cell.
        uint owner = 0u;
        for (uint stride = GROUP / 2u; stride > 0u; stride >>= 1) {
            if (rectangles[owner + stride].z <= index) owner += stride;
        }
        item += owner;
        uvec4 rectangle = rectangles[owner];
        uvec2 corner = uvec2(halves(rectangle.x)), size = uvec2(halves(rectangle.y));
        uint y = (index - rectangle.z) / max(size.x, 1u), x = index - rectangle.z - y * max(size.x, 1u);
        uint tile = (corner.y + y) * uint(pieceTiles().x) + corner.x + x, flags = rectangle.w;
        int winding = int(sum - (x < lane ? sums[lane - x - 1u] : 0u));

        uint steps = 0u, segment = 0u, record = 0u;
        if (y < size.y) {
            bool isCovered = cell.segments == 0u && isInside(winding, flags);
            steps = stepCount(flags, cell.segments != 0u, isCovered);
            // A tile starts from the colour of the item before `top`. An opaque gradient paints over all of that.
            if (isCovered && (flags & HIDES) != 0u) atomicMax(tiles[tile].top, item + 1u - steps);
        }
        if (steps != 0u) {
            segment = atomicAdd(groupSegments, cell.segments);
            record = atomicAdd(groupRecords, steps);
            atomicAdd(tiles[tile].count, steps);
        } else if (cell.winding != 0) {
            cells[index].winding = 0;
        }
        SYNC();
        if (lane == 0u && groupRecords != 0u) {
            firstSegment = atomicAdd(segmentTop, groupSegments);
            firstRecord = atomicAdd(recordsNeeded, groupRecords);
            if (firstRecord + groupRecords > frame.mostRecords) atomicOr(lacksRecords, 1u);
            groupSegments = groupRecords = 0u;
        }
        SYNC();
        if (steps != 0u && firstRecord + record + steps <= frame.recordCapacity) {
            record += firstRecord;
            cells[index] = Cell(firstSegment + segment, winding);
            if (steps == 2u) {
                RECORD(record + 1u) = uvec4(tile, item, NONE, 0u);
                item = ITEM_PAINT(item).w;
            }
            RECORD(record) = uvec4(tile, item, index, cell.segments);
        }
    }
    REPORT_LOOP_CAP(cappedBeforeFine)
}
