// Coverage by exact area, for `fine`.
//
// A plane holds one step's coverage of a tile, or of a quarter of it, in 16.16 fixed point: first as differences along
// each row, then as their sums. Integers add alike in any order, so the order of the atomics cannot change the picture.
//
// Signed area is wrong in a pixel where an outline overlaps itself. An outline that may do so is also sampled at 16 points
// a pixel, and the pixels whose samples span three or more winding numbers are corrected. cpu/overlap.rs has the formula.

const int SAMPLES = 1;
// Colours that an invocation keeps.
const int SLOTS = 4;
// Planes of a whole tile. More of them means fewer resident workgroups.
const int PLANES = 2;
// Full coverage. Windings beyond 32767 wrap.
const int ONE = 1 << 16;
// The spare column takes writes past the edge, and staggers the memory banks.
const int ROW = TILE + 1;

// The winding numbers of four samples are the bytes of one word. Adding and summing whole words works as long as each
// result fits its byte, and SAMPLE_ZEROS keeps them from borrowing from one another.
const uint SAMPLE_ONES = 0x01010101u, SAMPLE_ZEROS = 0x80808080u;

shared int planes[PLANES * TILE * ROW];
// Four rows for each row of `planes`, with a word for each pixel: first as differences, then as sums.
const int SAMPLE_WORDS = LEVEL >= LEVEL_OVERLAPS ? PLANES * TILE * 4 * ROW : 1;
shared uint samples[SAMPLE_WORDS];

bool isSampled(uint flags) { return LEVEL >= LEVEL_OVERLAPS && (flags & (MAY_OVERLAP | ALIASED)) == MAY_OVERLAP; }

int planeRowBits(int split) { return TILE_BITS - split; }

void clearPlanes() {
    for (int at = int(gl_LocalInvocationID.x); at < PLANES * TILE * ROW; at += LANES) planes[at] = 0;
    if (LEVEL < LEVEL_OVERLAPS) return;
    for (int at = int(gl_LocalInvocationID.x); at < SAMPLE_WORDS; at += LANES) samples[at] = 0u;
}

// Adds a line of signed height `full` from x = `left` to `right` to the row at `start`. The area to its right is, pixel
// by pixel, a triangle, then an even ramp, then all but a triangle. The differences sum to exactly `full`.
void addArea(int start, float left, float right, int full) {
    int column = min(int(left), TILE - 1), done;
    float edge = float(column + 1);
    if (right <= edge) {
        done = int(float(full) * (edge - 0.5 * (left + right)));
        atomicAdd(planes[start + column], done);
    } else {
        float rise = float(full) / (right - left), lastEdge = ceil(right) - 1.0;
        done = int(0.5 * rise * (edge - left) * (edge - left));
        atomicAdd(planes[start + column++], done);
        for (; edge < lastEdge; edge++) {
            int area = int(rise * (edge + 0.5 - left));
            atomicAdd(planes[start + column++], area - done);
            done = area;
        }
        int area = full - int(0.5 * rise * (right - lastEdge) * (right - lastEdge));
        atomicAdd(planes[start + column], area - done);
        done = area;
    }
    atomicAdd(planes[start + column + 1], full - done);
}

// Adds an edge to every `lanes`-th row of a plane, from the row `lane`.
void addEdge(Edge edge, bool isAliased, int plane, int split, int lane, int lanes) {
    const int SCALE = ONE / PIXEL;
    int rows = TILE >> split, start = plane * rows * ROW;
    if (edge.leftChange != 0) {
        for (int row = max(edge.leftY >> PIXEL_BITS, 0) + lane; row < rows; row += lanes) {
            int height = min((row + 1) * PIXEL - edge.leftY, PIXEL);
            if (isAliased) height = height > PIXEL / 2 ? PIXEL : 0;
            atomicAdd(planes[start + row * ROW], height * SCALE * edge.leftChange);
        }
    }
    if (edge.top == edge.bottom) return;
    for (int row = max(edge.top >> PIXEL_BITS, 0) + lane; row * PIXEL < min(edge.bottom, rows * PIXEL); row += lanes) {
        int top = max(edge.top, row * PIXEL), bottom = min(edge.bottom, (row + 1) * PIXEL);
        int centre = row * PIXEL + PIXEL / 2;
        if (!isAliased) {
            vec2 x = clamp(vec2(crossing(edge, top), crossing(edge, bottom)) * (1.0 / float(PIXEL)), 0.0, float(TILE));
            addArea(start + row * ROW, min(x.x, x.y), max(x.x, x.y), (bottom - top) * SCALE * edge.change);
        } else if (top < centre && centre <= bottom) {
            atomicAdd(planes[start + row * ROW + firstCentreInside(edge, centre)], ONE * edge.change);
        }
    }
}

// Adds an edge to every `lanes`-th row of a plane's samples, from the row `lane`.
void sampleEdge(Edge edge, int plane, int split, int lane, int lanes) {
    int rows = 4 * TILE >> split, start = plane * rows * ROW;
    if (edge.leftChange != 0) {
        for (int row = firstSampleRowFrom(edge.leftY, rows) + lane; row < rows; row += lanes) {
            atomicAdd(samples[start + row * ROW], uint(edge.leftChange) * SAMPLE_ONES);
        }
    }
    int end = firstSampleRowFrom(edge.bottom, rows);
    for (int row = firstSampleRowFrom(edge.top, rows) + lane; row < end; row += lanes) {
        int column = firstSampleInside(edge, row);
        if (column < 4 * TILE) {
            int at = start + row * ROW + (column >> 2);
            uint inFirst = SAMPLE_ONES << 8 * (column & 3);
            atomicAdd(samples[at], uint(edge.change) * inFirst);
            atomicAdd(samples[at + 1], uint(edge.change) * (SAMPLE_ONES - inFirst));
        }
    }
}

// Turns the differences in this invocation's row into sums, from the winding number at the tile's corner.
void sumRow(uint flags, int winding) {
    int start = int(gl_LocalInvocationID.x) * ROW, sum = winding * ONE, row[TILE];
    for (int x = 0; x < TILE; x++) row[x] = planes[start + x];
    for (int x = 0; x < TILE; x++) {
        sum += row[x];
        planes[start + x] = sum;
    }
    if (!isSampled(flags)) return;
    uvec4 sums = uvec4(uint(winding) * SAMPLE_ONES + SAMPLE_ZEROS);
    for (int x = 0; x < TILE; x++) {
        int at = 4 * start + x;
        sums += uvec4(samples[at], samples[at + ROW], samples[at + 2 * ROW], samples[at + 3 * ROW]);
        samples[at] = sums.x;
        samples[at + ROW] = sums.y;
        samples[at + 2 * ROW] = sums.z;
        samples[at + 3 * ROW] = sums.w;
    }
}

// Whether all 16 samples have a winding number of 0 or 1.
bool areZerosAndOnes(uvec4 words) {
    words ^= SAMPLE_ZEROS;
    return ((words.x | words.y | words.z | words.w) & ~SAMPLE_ONES) == 0u;
}

int sumOf(ivec4 values) { return values.x + values.y + values.z + values.w; }

// A pixel's signed area, or its coverage if its samples show that the outline overlaps itself there.
int correctedArea(int area, uvec4 words, uint flags) {
    // In a pile this deep, winding numbers may not fit their bytes.
    if (abs(area) >= 64 * ONE) return area;
    bool isEvenOdd = (flags & EVEN_ODD) != 0u, pilesUp = (flags & PILES_UP_UNSEEN) != 0u;
    if (words == uvec4(SAMPLE_ZEROS) && pilesUp && abs(area) > int(MOST_UNSEEN_AREA)) {
        return isEvenOdd ? 0 : max(2 * int(MOST_UNSEEN_AREA) - abs(area), int(UNSEEN_PILE_COVERAGE));
    }
    if (areZerosAndOnes(words) || areZerosAndOnes(words + SAMPLE_ONES)) return area;

    int parity = isEvenOdd ? 1 : -1;
    ivec4 lows = ivec4(127), highs = ivec4(-128), sums = ivec4(0), hits = ivec4(0);
    for (int shift = 0; shift < 32; shift += 8) {
        ivec4 windings = ivec4(words >> shift & 0xffu) - 128;
        lows = min(lows, windings);
        highs = max(highs, windings);
        sums += windings;
        hits += min(abs(windings & parity), 1);
    }
    int low = min(min(lows.x, lows.y), min(lows.z, lows.w)), high = max(max(highs.x, highs.y), max(highs.z, highs.w));
    int sampled = sumOf(hits) * (ONE / 16), missed = area - sumOf(sums) * (ONE / 16);
    if (high - low < 2) return high == low && isEvenOdd && pilesUp && abs(missed) > ONE / 100 ? sampled : area;
    int rise = min(abs(high & parity), 1) - min(abs(low & parity), 1);
    return clamp(sampled + int(float(missed * rise) / float(high - low)), 0, ONE);
}

// The coverage of this invocation's pixels, the first of which is at `place` in the plane. Leaves zeros there.
void takeCoverage(int plane, ivec2 place, uint flags, int split, inout float coverage[SLOTS]) {
    // The even-odd rule keeps the winding modulo 2.
    int start = (plane * (TILE >> split) + place.y) * ROW, wrap = (flags & EVEN_ODD) != 0u ? 15 : 0;
    for (int slot = 0; slot < SLOTS >> split; slot++) {
        int x = place.x + slot, area = planes[start + x];
        planes[start + x] = 0;
        if (isSampled(flags)) {
            int at = 4 * start + x;
            uvec4 words = uvec4(samples[at], samples[at + ROW], samples[at + 2 * ROW], samples[at + 3 * ROW]);
            samples[at] = samples[at + ROW] = samples[at + 2 * ROW] = samples[at + 3 * ROW] = 0u;
            area = correctedArea(area, words, flags);
        }
        float inside = min(abs(float(area << wrap >> wrap)) * (1.0 / float(ONE)), 1.0);
        coverage[slot] = LEVEL >= LEVEL_LAYERS && (flags & INVERTED) != 0u ? 1.0 - inside : inside;
    }
}
