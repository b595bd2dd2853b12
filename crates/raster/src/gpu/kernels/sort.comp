#version 450
// Puts each tile's list in paint order, numbers its segments through all its steps, and queues it for `fine`: heavy
// tiles from JOB(0) up, light ones from the end down.
//
// In a list of up to DEEP_LIST, one invocation takes an entry and counts those before it. That is quadratic, so a
// deeper list gets a whole workgroup, which marks its items in a bitmap and counts bits.
// Reads KEY and Tiles. Moves each ENTRY to a STEP, zeroes its tile, and writes JOB.
#define WORK_ACCESS coherent restrict
#include "common.glsl"
#include "scan.glsl"
layout(local_size_x = GROUP) in;

// The cost of a step, in segments.
const uint STEP_COST = 16u;
// A tile is heavy if it costs more than HEAVY_COST, and more than 1 / HEAVY_SHARE of the frame.
const uint HEAVY_COST = 128u, HEAVY_SHARE = 1536u;
const uint HEAVY = 0u, LIGHT = 1u;
const uint WORDS_A_LANE = 8u, BITMAP_ITEMS = GROUP * WORDS_A_LANE * 32u;

shared uint queued[2], queueFirst[2];
shared uint bitmap[GROUP * WORDS_A_LANE];

void writeJob(uint job, uint index, Tile tile) {
    uint across = uint(pieceTiles().x);
    JOB(job) = uvec4(joined(ivec2(index % across, index / across)), tile.first, tile.count, tile.top);
}

// The number of entries in `tile` that come before `item`, and of their segments.
uvec2 countBefore(Tile tile, uint item) {
    const uint LOADS_IN_FLIGHT = 8u;
    uvec2 before = uvec2(0u);
    for (uint first = 0u; first < tile.count; first += LOADS_IN_FLIGHT) {
        uvec2 keys[LOADS_IN_FLIGHT];
        for (uint i = 0u; i < LOADS_IN_FLIGHT; i++) keys[i] = KEY(tile.first + min(first + i, tile.count - 1u));
        for (uint i = 0u; i < LOADS_IN_FLIGHT; i++) {
            if (first + i < tile.count && keys[i].x < item) before += uvec2(1u, keys[i].y);
        }
    }
    return before;
}

void sortShortLists() {
    uint lane = gl_LocalInvocationID.x, count = recordsNeeded;
    uint heavyCost = max(HEAVY_COST, (count * STEP_COST + segmentsNeeded) / HEAVY_SHARE);
    if (lane < 2u) queued[lane] = 0u;
    SYNC();
    for (uint first = gl_WorkGroupID.x * GROUP; first < count; first += gl_NumWorkGroups.x * GROUP) {
        uint index = first + lane, queue = NONE, place = 0u;
        // Room that was reserved for a hidden record has no tile.
        uvec4 entry = index < count ? ENTRY(index) : uvec4(0u);
        Tile tile = entry.y != 0u ? tiles[entry.y - 1u] : Tile(0u, 0u, 0u, 0u);
        if (entry.y != 0u) ENTRY(index).y = 0u;
        if (entry.y != 0u && tile.count <= DEEP_LIST) {
            uvec2 before = countBefore(tile, entry.z);
            uint end = before.y + KEY(index).y;
            STEP(tile.first + before.x) = uvec4(entry.x - before.y, end, entry.zw);
            if (before.x + 1u == tile.count) {
                queue = hasOption(ALL_HEAVY) || tile.count * STEP_COST + end > heavyCost ? HEAVY : LIGHT;
                place = atomicAdd(queued[queue], 1u);
            }
        }
        SYNC();
        if (lane == 0u) {
            uint heavy = atomicAdd(heavyJobs, queued[HEAVY]), light = atomicAdd(lightJobs, queued[LIGHT]);
            queueFirst[HEAVY] = heavy;
            queueFirst[LIGHT] = light;
            queued[HEAVY] = queued[LIGHT] = 0u;
        }
        SYNC();
        if (queue != NONE) {
            place += queueFirst[queue];
            writeJob(queue == HEAVY ? place : tileCount() - 1u - place, entry.y - 1u, tile);
        }
    }
}

// The bits set in a lane's words of the bitmap, up to the word `end`.
uint bitsInWords(uint lane, uint end) {
    uint bits = 0u;
    for (uint word = lane * WORDS_A_LANE; word < end; word++) bits += uint(bitCount(bitmap[word]));
    return bits;
}

void sortDeepList(uint index) {
    uint lane = gl_LocalInvocationID.x;
    Tile tile = tiles[index];
    uint end = tile.first + tile.count, next = tile.first;
    for (uint firstItem = tile.top; next < end && firstItem < frame.itemCount; firstItem += BITMAP_ITEMS) {
        for (uint word = 0u; word < WORDS_A_LANE; word++) bitmap[word * GROUP + lane] = 0u;
        SYNC();
        for (uint at = tile.first + lane; at < end; at += GROUP) {
            uint bit = KEY(at).x - firstItem;
            if (bit < BITMAP_ITEMS) atomicOr(bitmap[bit >> 5], 1u << (bit & 31u));
        }
        SYNC();
        scan(bitsInWords(lane, (lane + 1u) * WORDS_A_LANE));
        for (uint at = tile.first + lane; at < end; at += GROUP) {
            uvec2 key = KEY(at);
            uint bit = key.x - firstItem, word = bit >> 5, owner = word / WORDS_A_LANE;
            if (bit >= BITMAP_ITEMS) continue;
            uint inWord = uint(bitCount(bitmap[word] & ((1u << (bit & 31u)) - 1u)));
            uint rank = sumBefore(owner) + bitsInWords(owner, word) + inWord;
            // Another workgroup may be zeroing the entry's tile.
            STEP(next + rank) = uvec4(ENTRY(at).x, key.y, key.x, ENTRY(at).w);
        }
        next += sumOfAll();
        SYNC();
    }
    memoryBarrierBuffer();
    barrier();
    for (uint first = tile.first, numbered = 0u; first < end; first += GROUP) {
        uvec2 own = first + lane < end ? STEP(first + lane).xy : uvec2(0u);
        uint through = numbered + scan(own.y);
        if (first + lane < end) STEP(first + lane).xy = uvec2(own.x - (through - own.y), through);
        numbered += sumOfAll();
        SYNC();
    }
    if (lane == 0u) writeJob(atomicAdd(heavyJobs, 1u), index, tile);
}

void main() {
    if (lacksRoom()) return;
    for (uint deep = gl_WorkGroupID.x; deep < deepTiles; deep += gl_NumWorkGroups.x) sortDeepList(tiles[deep].deep);
    sortShortLists();
    REPORT_LOOP_CAP(cappedBeforeFine)
}
