// Inclusive prefix sums over a workgroup of GROUP = 256, in four rounds of four.
//
// The sums stay in sums[0 .. GROUP) until the next call. The caller puts a barrier between its last read of them and
// that call.
shared uint sums[2u * GROUP];

uint scanRound(uint sum, uint distance, uint side) {
    uint lane = gl_LocalInvocationID.x;
    sums[side + lane] = sum;
    SYNC();
    if (lane >= distance) sum += sums[side + lane - distance];
    if (lane >= 2u * distance) sum += sums[side + lane - 2u * distance];
    if (lane >= 3u * distance) sum += sums[side + lane - 3u * distance];
    return sum;
}

uint scan(uint value) {
    uint sum = scanRound(scanRound(scanRound(scanRound(value, 1u, 0u), 4u, GROUP), 16u, 0u), 64u, GROUP);
    sums[gl_LocalInvocationID.x] = sum;
    SYNC();
    return sum;
}

uint sumBefore(uint lane) { return lane > 0u ? sums[lane - 1u] : 0u; }
uint sumOfAll() { return sums[GROUP - 1u]; }
