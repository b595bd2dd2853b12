#version 450
// Two jobs that do not depend on each other. One invocation a tile reserves its list; one invocation a segment moves
// it next to the others of its cell.
// Reads Loose and Cells. Updates Tiles, and writes Segments.
#include "common.glsl"
layout(local_size_x = GROUP) in;

shared uint groupSteps, firstStep;

void main() {
    if (lacksRoom()) return;
    uint lane = gl_LocalInvocationID.x, stride = gl_NumWorkGroups.x * GROUP;
    if (gl_GlobalInvocationID.x == 0u) chunkTop = 0u;
    if (lane == 0u) groupSteps = 0u;
    // Counted from the last workgroup, which has the fewest segments to move.
    for (uint first = (gl_NumWorkGroups.x - 1u - gl_WorkGroupID.x) * GROUP; first < tileCount(); first += stride) {
        uint tile = first + lane, steps = tile < tileCount() ? tiles[tile].count : 0u;
        SYNC();
        uint at = atomicAdd(groupSteps, steps);
        SYNC();
        if (lane == 0u) {
            firstStep = atomicAdd(listTop, groupSteps);
            groupSteps = 0u;
        }
        SYNC();
        if (steps != 0u) {
            tiles[tile].count = 0u;
            tiles[tile].first = firstStep + at;
        }
    }
    for (uint index = gl_GlobalInvocationID.x, count = segmentsNeeded; index < count; index += stride) {
        uvec4 segment = loose[index];
        if (segment.z != NONE) segments[cells[segment.z].segments + segment.w] = segment.xy;
    }
    REPORT_LOOP_CAP(cappedBeforeFine)
}
