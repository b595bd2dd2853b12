// Coverage by exact area, for `fine`.
//
// A plane holds one step's coverage of a tile, or of a quarter of it, in 16.16 fixed point: first as differences along
// each row, then as their sums. Integers add alike in any order, so the order of the atomics cannot change the picture.

const int SAMPLES = 1;
// Colours that an invocation keeps.
const int SLOTS = 4;
// Planes of a whole tile. More of them means fewer resident workgroups.
const int PLANES = 2;
// Full coverage. Windings beyond 32767 wrap.
const int ONE = 1 << 16;
// The spare column takes writes past the edge, and staggers the memory banks.
const int ROW = TILE + 1;

shared int planes[PLANES * TILE * ROW];

int planeRowBits(int split) { return TILE_BITS - split; }

void clearPlanes() {
    for (int at = int(gl_LocalInvocationID.x); at < PLANES * TILE * ROW; at += LANES) planes[at] = 0;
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

// Turns the differences in this invocation's row into sums.
void sumRow(uint flags) {
    int start = int(gl_LocalInvocationID.x) * ROW, sum = (int(flags) >> WINDING_SHIFT) * ONE, row[TILE];
    for (int x = 0; x < TILE; x++) row[x] = planes[start + x];
    for (int x = 0; x < TILE; x++) {
        sum += row[x];
        planes[start + x] = sum;
    }
}

// The coverage of this invocation's pixels, the first of which is at `place` in the plane. Leaves zeros there.
void takeCoverage(int plane, ivec2 place, uint flags, int split, inout float coverage[SLOTS]) {
    // The even-odd rule keeps the winding modulo 2.
    int at = (plane * (TILE >> split) + place.y) * ROW + place.x, wrap = (flags & EVEN_ODD) != 0u ? 15 : 0;
    for (int slot = 0; slot < SLOTS >> split; slot++) {
        float inside = min(abs(float(planes[at + slot] << wrap >> wrap)) * (1.0 / float(ONE)), 1.0);
        planes[at + slot] = 0;
        coverage[slot] = LEVEL >= LEVEL_LAYERS && (flags & INVERTED) != 0u ? 1.0 - inside : inside;
    }
}
