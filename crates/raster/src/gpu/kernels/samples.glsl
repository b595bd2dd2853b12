// Coverage by 16 samples a pixel, for `fine` when it draws without seams. Tiles are always drawn in quarters.
//
// A plane holds one step's changes of winding between the 64 samples in each of 16 rows, two to a word. Few of them
// are not zero, so each row also marks the words in use, and is summed in time that follows its edges.

const int SAMPLES = 16;
const int SLOTS = SAMPLES;
const int PLANES = 1;
// Rows in all the planes of a batch.
const int ROWS = LANES;
// The spare word staggers the memory banks.
const int ROW = 33;

shared int changes[ROWS * ROW];
shared uint wordsInUse[ROWS];
// A bit for each sample that is inside, in two words a row.
shared uint insides[ROWS * 2];

int planeRowBits(int split) { return 4; }

void clearPlanes() {
    for (int at = int(gl_LocalInvocationID.x); at < ROWS * ROW; at += LANES) changes[at] = 0;
    wordsInUse[gl_LocalInvocationID.x] = 0u;
}

void addChange(int row, int column, int change) {
    if (column >= 4 * TILE) return;
    atomicAdd(changes[row * ROW + (column >> 1)], change << (column & 1) * 16);
    atomicOr(wordsInUse[row], 1u << (column >> 1));
}

// The first row whose samples are below `y`. Those of an aliased item are all at the centres of pixels.
int firstRowFrom(int y, bool isAliased) {
    return isAliased ? clamp((y + PIXEL / 2) >> PIXEL_BITS << 2, 0, 16) : firstSampleRowFrom(y, 16);
}

// Adds an edge to every `lanes`-th row of a plane, from the row `lane`.
void addEdge(Edge edge, bool isAliased, int plane, int split, int lane, int lanes) {
    if (edge.leftChange != 0) {
        for (int row = firstRowFrom(edge.leftY, isAliased) + lane; row < 16; row += lanes) {
            addChange(plane * 16 + row, 0, edge.leftChange);
        }
    }
    int end = firstRowFrom(edge.bottom, isAliased);
    for (int row = firstRowFrom(edge.top, isAliased) + lane; row < end; row += lanes) {
        int column = firstSampleInside(edge, row);
        if (isAliased) column = 4 * firstCentreInside(edge, (row >> 2) * PIXEL + PIXEL / 2);
        addChange(plane * 16 + row, column, edge.change);
    }
}

// `inside` with all samples from `column` on set to `isIn`.
uvec2 setFrom(uvec2 inside, int column, bool isIn) {
    uint rest = NONE << (column & 31);
    uvec2 bits = column < 32 ? uvec2(rest, NONE) : uvec2(0u, rest);
    return isIn ? inside | bits : inside & ~bits;
}

// Turns the changes in this invocation's row into bits, and leaves zeros in their place.
void sumRow(uint flags, int winding) {
    int row = int(gl_LocalInvocationID.x);
    uvec2 inside = setFrom(uvec2(0u), 0, isInside(winding, flags));
    for (uint words = wordsInUse[row]; words != 0u; words &= words - 1u) {
        int word = findLSB(words), pair = changes[row * ROW + word], first = pair << 16 >> 16;
        changes[row * ROW + word] = 0;
        winding += first;
        inside = setFrom(inside, 2 * word, isInside(winding, flags));
        winding += (pair - first) >> 16;
        inside = setFrom(inside, 2 * word + 1, isInside(winding, flags));
    }
    wordsInUse[row] = 0u;
    insides[2 * row] = inside.x;
    insides[2 * row + 1] = inside.y;
}

// The coverage, 0 or 1, of each sample of this invocation's pixel, which is at `place` in the plane.
void takeCoverage(int plane, ivec2 place, uint flags, int split, inout float coverage[SLOTS]) {
    for (int row = 0; row < 4; row++) {
        uint bits = insides[2 * (plane * 16 + place.y * 4 + row) + (place.x >> 3)] >> (place.x & 7) * 4;
        for (int column = 0; column < 4; column++) coverage[row * 4 + column] = (bits & 1u << column) != 0u ? 1.0 : 0.0;
    }
}
