#version 450
// Writes every pixel once. A workgroup takes one of three kinds of job, longest first: a quarter of a heavy tile (one
// pixel an invocation), a light tile (four), or a run of tiles that each have one colour.
//
// A tile is drawn from back to front, a batch of steps at a time:
//   1. the invocations share out the batch's segments, and add them to one plane of shared memory for each step;
//   2. one invocation for each row of each plane sums it into coverage;
//   3. each invocation takes its own pixels through the steps in order.
// A quarter's planes are a quarter of the size, so its batches are four times as deep.
//
// Reads JOB, STEP, Segments, Tiles, Scene and the textures. Writes Surface, and keeps open layers in Loose.
#include "common.glsl"
const int LANES = TILE * TILE / 4;
layout(local_size_x = LANES) in;

// A segment, from the top of the part of the tile that is being drawn. The winding changes by `change` to its right,
// and by `leftChange` along the tile's left edge from `leftY` down.
struct Edge { int top, bottom, change, leftY, leftChange; float topX, slope; };

Edge unpackEdge(uvec2 segment, int firstRow) {
    ivec2 corner = ivec2(0, firstRow * PIXEL), from = unpackEnd(segment.x) - corner, to = unpackEnd(segment.y) - corner;
    bool enters = crossesLeftEdge(segment.x), goesDown = from.y < to.y;
    ivec2 top = goesDown ? from : to, bottom = goesDown ? to : from;
    float slope = float(bottom.x - top.x) / float(max(bottom.y - top.y, 1));
    int leftChange = enters ? -1 : int(crossesLeftEdge(segment.y));
    return Edge(top.y, bottom.y, goesDown ? 1 : -1, enters ? from.y : to.y, leftChange, float(top.x), slope);
}

float crossing(Edge edge, int y) { return edge.topX + float(y - edge.top) * edge.slope; }

// The first column whose centre is to the right of the edge at `y`. A sample on a right or bottom edge is inside.
int firstCentreInside(Edge edge, int y) {
    return clamp((int(roundEven(crossing(edge, y))) + PIXEL / 2) >> PIXEL_BITS, 0, TILE);
}

// The first row of samples that is below `y`, or `rows` if none of that many is. A pixel has four rows of four samples.
int firstSampleRowFrom(int y, int rows) { return clamp((y + PIXEL / 8) >> (PIXEL_BITS - 2), 0, rows); }

// The first column of samples that is to the right of the edge in a row of samples.
int firstSampleInside(Edge edge, int row) {
    // How many sixteenths of a pixel each of its four rows of samples is shifted, two bits a row.
    const int SHIFTS = 1 | 3 << 2 | 0 << 4 | 2 << 6;
    int firstX = (SHIFTS >> (row & 3) * 2 & 3) * (PIXEL / 16) + PIXEL / 32;
    int x = int(roundEven(crossing(edge, row * (PIXEL / 4) + PIXEL / 8)));
    return max((x - firstX + PIXEL / 4) >> (PIXEL_BITS - 2), 0);
}

#if SEAMLESS
#include "samples.glsl"
#else
#include "area.glsl"
#endif
#include "blend.glsl"
#include "paint.glsl"
#include "surface.glsl"

// How many times a tile is halved. It is a literal at each call, so that the compiler specialises for it.
const int WHOLE = 0, QUARTER = 2;

// The next LANES of the tile's STEPs, and the ITEM_PAINT of each.
shared uvec4 steps[LANES], paints[LANES];

// The winding number of a loaded step at the tile's top left corner.
int windingOf(int step) { return int(steps[step].w) >> WINDING_SHIFT; }

// A loaded step's own flags, and those of its item that it has no room for.
uint flagsOf(int step) {
    return (steps[step].w & ((1u << WINDING_SHIFT) - 1u)) | (paints[step].z & (MAY_OVERLAP | PILES_UP_UNSEEN));
}

// The colours of this invocation's pixels, or of its one pixel's samples, in the innermost open layer.
vec4 colours[SLOTS];
uint openLayers;

int pixelCount(int split) { return 4 >> split; }
int slotCount(int split) { return pixelCount(split) * SAMPLES; }

vec4 over(vec4 under, vec4 colour, float coverage) { return under * (1.0 - coverage * colour.a) + coverage * colour; }

// What a tile shows before its steps. If it is the surface's own pixels, the caller loads them.
vec4 baseColour(uint top) { return top != 0u ? unpackColour(ITEM_PAINT(top - 1u).xy) : frame.background; }
bool showsSurface(uint top) { return top == 0u && hasOption(OVER_EXISTING); }

// Where this invocation keeps a colour of the layer beneath the innermost.
uint stackPlace(int slot) {
    uint layer = gl_WorkGroupID.x * frame.layerDepth + openLayers;
    return (layer * uint(SLOTS) + uint(slot)) * uint(LANES) + gl_LocalInvocationID.x;
}

void pushLayer(uint flags, int split) {
    for (int slot = 0; slot < slotCount(split); slot++) {
        loose[stackPlace(slot)] = floatBitsToUint(colours[slot]);
        if (LEVEL < LEVEL_FULL || (flags & SHARES_BACKDROP) == 0u) colours[slot] = vec4(0.0);
    }
    openLayers++;
}

void popLayer(uvec4 paint, float coverage[SLOTS], int split) {
    openLayers--;
    float opacity = unpackColour(paint.xy).a;
    for (int slot = 0; slot < slotCount(split); slot++) colours[slot] *= opacity * coverage[slot];
    if (LEVEL < LEVEL_FULL || (paint.z & KIND) == POP) {
        for (int slot = 0; slot < slotCount(split); slot++) {
            colours[slot] = over(uintBitsToFloat(loose[stackPlace(slot)]), colours[slot], 1.0);
        }
        return;
    }
    // This loop is too large to unroll. Turning the arrays round keeps their indices constant, and so them in registers.
    for (int slot = 0; slot < slotCount(split); slot++) {
        vec4 under = uintBitsToFloat(loose[stackPlace(slot)]);
        bool isMask = (paint.z & KIND) == POP_MASK;
        vec4 result = isMask ? under * maskValue(paint.w, colours[0]) : blended(paint.w, under, colours[0], coverage[0]);
        for (int next = 1; next < slotCount(split); next++) {
            colours[next - 1] = colours[next];
            coverage[next - 1] = coverage[next];
        }
        colours[slotCount(split) - 1] = result;
    }
}

void applyStep(uvec4 paint, float coverage[SLOTS], ivec2 place, int split) {
    uint kind = LEVEL >= LEVEL_GRADIENTS ? paint.z & KIND : SOLID;
    if (kind == SOLID) {
        vec4 colour = unpackColour(paint.xy);
        for (int slot = 0; slot < slotCount(split); slot++) colours[slot] = over(colours[slot], colour, coverage[slot]);
    } else if (LEVEL >= LEVEL_LAYERS && kind == PUSH) {
        pushLayer(paint.z, split);
    } else if (LEVEL >= LEVEL_LAYERS && kind >= POP) {
        popLayer(paint, coverage, split);
    } else {
        vec2 centre = vec2(place + halves(frame.pieceCorner)) + 0.5;
        vec4 shades[4] = vec4[](vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0));
        // Shifted in, as in popLayer.
        for (int x = pixelCount(split) - 1; x >= 0; x--) {
            shades = vec4[](paintAt(paint, centre + vec2(x, 0)), shades[0], shades[1], shades[2]);
        }
        for (int slot = 0; slot < slotCount(split); slot++) {
            colours[slot] = over(colours[slot], shades[slot / SAMPLES], coverage[slot]);
        }
    }
}

// Turns the segments numbered from `segment` to `end`, which are those of `count` steps from `first`, into coverage.
void coverBatch(int first, int count, uint segment, uint end, int firstRow, int split) {
    int lane = int(gl_LocalInvocationID.x), rowBits = planeRowBits(split);
    // If segments are few, 1 << sharing invocations take each.
    int sharing = clamp(findMSB(LANES) - findMSB(2u * (end - segment) - 1u), 0, rowBits);
    for (segment += uint(lane >> sharing); segment < end; segment += uint(LANES >> sharing)) {
        int plane = 0;
        for (int stride = (PLANES << split) / 2; stride > 0; stride >>= 1) {
            if (plane + stride < count && steps[first + plane + stride - 1].y <= segment) plane += stride;
        }
        bool isAliased = LEVEL >= LEVEL_LAYERS && (steps[first + plane].w & ALIASED) != 0u;
        Edge edge = unpackEdge(segments[steps[first + plane].x + segment], firstRow);
        addEdge(edge, isAliased, plane, split, lane & ((1 << sharing) - 1), 1 << sharing);
#if !SEAMLESS
        if (isSampled(flagsOf(first + plane))) sampleEdge(edge, plane, split, lane & ((1 << sharing) - 1), 1 << sharing);
#endif
    }
    SYNC();
    int own = first + (lane >> rowBits);
    if (lane >> rowBits < count && (steps[own].w & HAS_EDGES) != 0u) sumRow(flagsOf(own), windingOf(own));
    SYNC();
}

// Draws TILE >> split rows of a tile.
void drawTile(uvec4 job, int firstRow, int split) {
    int lane = int(gl_LocalInvocationID.x), batch = PLANES << split;
    ivec2 inPlane = ivec2(lane * pixelCount(split) & (TILE - 1), lane * pixelCount(split) >> TILE_BITS);
    ivec2 place = (halves(job.x) << TILE_BITS) + ivec2(0, firstRow) + inPlane;

    vec4 base = baseColour(job.w);
    for (int x = 0; x < pixelCount(split); x++) {
        if (showsSurface(job.w) && isInPiece(place + ivec2(x, 0))) base = loadPixel(pixelIndex(place) + uint(x));
        for (int slot = 0; slot < SAMPLES; slot++) colours[x * SAMPLES + slot] = base;
    }
    openLayers = 0u;

    for (uint done = 0u, segment = 0u; done < job.z; done += uint(LANES)) {
        int loaded = int(min(job.z - done, uint(LANES)));
        if (lane < loaded) {
            uvec4 own = STEP(job.y + done + uint(lane));
            steps[lane] = own;
            paints[lane] = ITEM_PAINT(own.z);
        }
        SYNC();
        for (int first = 0; first < loaded; first += batch) {
            int count = min(loaded - first, batch);
            uint end = steps[first + count - 1].y;
            if (end != segment) coverBatch(first, count, segment, end, firstRow, split);
            segment = end;
            for (int plane = 0; plane < count; plane++) {
                uint flags = flagsOf(first + plane);
                // Only the end of a layer can have a step in a tile that it does not cover.
                bool isCovered = LEVEL < LEVEL_LAYERS || isInside(windingOf(first + plane), flags);
                float coverage[SLOTS];
                for (int slot = 0; slot < SLOTS; slot++) coverage[slot] = float(isCovered);
                if ((flags & HAS_EDGES) != 0u) takeCoverage(plane, inPlane, flags, split, coverage);
                applyStep(paints[first + plane], coverage, place, split);
            }
            SYNC();
        }
    }

#if SEAMLESS
    // Summing in pairs gives equal samples back exactly.
    for (int stride = SAMPLES / 2; stride > 0; stride >>= 1) {
        for (int slot = 0; slot < SAMPLES / 2; slot++) {
            if (slot < stride) colours[slot] += colours[slot + stride];
        }
    }
    storeOne(place, colours[0] * (1.0 / float(SAMPLES)));
#else
    if (split == QUARTER) storeOne(place, colours[0]);
    else storeFour(place, colours);
#endif
}

// Fills the tiles that have no steps among 4 * LANES columns of one row of tiles.
void fillRun(uint run, uint runsInRow) {
    ivec2 place = ivec2(((run % runsInRow) * uint(LANES) + gl_LocalInvocationID.x) * 4u, run / runsInRow << TILE_BITS);
    if (!isInPiece(place)) return;
    Tile tile = tiles[(place.y >> TILE_BITS) * pieceTiles().x + (place.x >> TILE_BITS)];
    if (tile.count != 0u || showsSurface(tile.top)) return;
    vec4 colour = baseColour(tile.top);
    for (int y = 0; y < TILE; y++) storeFour(place + ivec2(0, y), vec4[](colour, colour, colour, colour));
}

void main() {
    bool isVoid = lacksRoom() || cappedBeforeFine != 0u;
    if (gl_GlobalInvocationID.x == 0u) {
        if (isVoid) halted = 1u;
        else framesDrawn++;
    }
    if (isVoid) return;

    uint runsInRow = uint(halves(frame.pieceSize).x - 1) / uint(4 * LANES) + 1u, stride = gl_NumWorkGroups.x;
    uint quarters = heavyJobs * 4u, drawn = quarters + lightJobs, all = drawn + runsInRow * uint(pieceTiles().y);
    uint job = gl_WorkGroupID.x;
    if (job < drawn) clearPlanes();
    for (; job < quarters; job += stride) drawTile(JOB(job >> 2), int(job & 3u) * (TILE / 4), QUARTER);
#if !SEAMLESS
    for (; job < drawn; job += stride) drawTile(JOB(tileCount() - 1u - (job - quarters)), 0, WHOLE);
#endif
    for (; job < all; job += stride) fillRun(job - drawn, runsInRow);
    REPORT_LOOP_CAP(cappedInFine)
}
