// Cuts a short line into one segment for each tile that it passes through.
//
// A point belongs to the tile `point >> TILE_SHIFT`, and the walk moves one tile at a time from the tile of one end to
// the tile of the other, so windings are exact however the crossings round. Lines are never clipped, so a tile gets
// the same segments whichever piece of the picture it is drawn in.
const int TILE_SHIFT = TILE_BITS + PIXEL_BITS;

// The ends are in 1 / PIXEL of a pixel from the corner of the item's rectangle. `sense` is -1 if the outline runs
// from `to` to `from`, else 1.
struct Line { ivec2 from, to; int sense; };
const Line NO_LINE = Line(ivec2(0), ivec2(0), 1);

ivec2 rectangleCorner(uvec4 rectangle) { return (halves(rectangle.x) << TILE_BITS) + halves(frame.pieceCorner); }

Line snapLine(vec2 from, vec2 to, int sense, uvec4 rectangle) {
    const float FARTHEST = float(1 << 30);
    ivec4 ends = ivec4(roundEven(clamp(vec4(from, to) * float(PIXEL), -FARTHEST, FARTHEST)));
    ends -= rectangleCorner(rectangle).xyxy << PIXEL_BITS;
    ivec2 low = min(ends.xy, ends.zw), size = halves(rectangle.y) << TILE_SHIFT;
    bool matters = max(ends.y, ends.w) >= 0 && all(lessThan(low, size));
    return matters ? Line(ends.xy, ends.zw, sense) : NO_LINE;
}

// A line to the left of the rectangle has no segments, but it does change windings.
uint segmentCount(Line line) {
    ivec2 moves = abs((line.to >> TILE_SHIFT) - (line.from >> TILE_SHIFT));
    return line.from == line.to || max(line.from.x, line.to.x) < 0 ? 0u : uint(moves.x + moves.y + 1);
}

// The outline crosses the top of `row` to the left of `column`. `resolve` sums each chunk by itself, so the change is
// repeated at the start of every chunk further along the row.
void addWinding(uvec4 rectangle, int column, int row, int change) {
    ivec2 size = halves(rectangle.y);
    if (uint(row) >= uint(size.y)) return;
    uint start = rectangle.z + uint(row * size.x), end = start + uint(size.x);
    for (uint cell = start + uint(max(column, 0)); cell < end; cell = (cell | (GROUP - 1u)) + 1u) {
        atomicAdd(cells[cell].winding, change);
    }
}

// Writes loose[at .. at + segmentCount(line)).
void walkLine(Line line, uvec4 rectangle, uint at) {
    ivec2 size = halves(rectangle.y), heading = sign(line.to - line.from);
    ivec2 tile = line.from >> TILE_SHIFT, last = line.to >> TILE_SHIFT, from = line.from;
    uint end = at + segmentCount(line);
    if (at == end) {
        for (int row = min(tile.y, last.y) + 1; row <= max(tile.y, last.y); row++) {
            addWinding(rectangle, 0, row, heading.y * line.sense);
        }
    }
    vec2 span = vec2(line.to - line.from);
    for (bool entersLeft = false; at < end; at++) {
        ivec2 low = tile << TILE_SHIFT, high = (tile + 1) << TILE_SHIFT, to = line.to, move = ivec2(0);
        if (tile != last) {
            ivec2 wall = ivec2(heading.x > 0 ? high.x : low.x, heading.y > 0 ? high.y : low.y);
            vec2 gap = vec2(wall - line.from) * span.yx;
            bool sideways = tile.y == last.y || (tile.x != last.x && abs(gap.x) < abs(gap.y));
            int along = int(roundEven((sideways ? gap.x : gap.y) / (sideways ? span.x : span.y)));
            to = clamp(sideways ? ivec2(wall.x, line.from.y + along) : ivec2(line.from.x + along, wall.y), low, high);
            move = sideways ? ivec2(heading.x, 0) : ivec2(0, heading.y);
            if (!sideways) addWinding(rectangle, tile.x + 1, max(tile.y, tile.y + heading.y), heading.y * line.sense);
        }
        uvec2 ends = uvec2(packEnd(from - low, entersLeft), packEnd(to - low, move.x < 0));
        uvec4 segment = uvec4(line.sense > 0 ? ends : ends.yx, NONE, 0u);
        if ((from.y != to.y || entersLeft || move.x < 0) && all(lessThan(uvec2(tile), uvec2(size)))) {
            segment.z = rectangle.z + uint(tile.y * size.x + tile.x);
            segment.w = atomicAdd(cells[segment.z].segments, 1u);
        }
        if (at < frame.segmentCapacity) loose[at] = segment;
        entersLeft = move.x > 0;
        from = to;
        tile += move;
    }
}
