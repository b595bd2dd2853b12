#version 450
// Curves to lines to segments. A workgroup takes up to GROUP curves and counts the lines that each needs; then one
// invocation takes one line. Long lines are cut up too, so that no invocation walks many tiles.
// Reads Geometry and RECTANGLE. Writes Loose, and counts segments and changes of winding into Cells.
#include "common.glsl"
#include "scan.glsl"
#include "walk.glsl"
layout(local_size_x = GROUP) in;

// The scene's buffer again: from `curvesAt` each `Curve`, and from `pointsAt` the points.
layout(std430, binding = 7) readonly restrict buffer Geometry { uvec2 geometry[]; };

// The most |dx| + |dy| of a line, on average over its curve, in pixels.
const float LONGEST_LINE = 48.0;
const float MOST_LINES = 4096.0;
const uint STRAIGHT = 1u, BACKWARDS = 2u;

// For each invocation's curve: the control points of a cubic in pixels, and `item << 2 | BACKWARDS | STRAIGHT`.
shared vec4 heads[GROUP], tails[GROUP];
shared uint tags[GROUP];
shared uint roundSegments, roundFirst;

vec2 loadPoint(uint index) { return toPixels(uintBitsToFloat(geometry[frame.pointsAt + index])); }

// The number of equal steps that a cubic needs. outline/flatten.rs derives it.
float stepsNeeded(vec2 p0, vec2 p1, vec2 p2, vec2 p3) {
    vec2 u = p0 - 2.0 * p1 + p2, v = p1 - 2.0 * p2 + p3, chord = p3 - p0, normal = vec2(-chord.y, chord.x);
    float bend = 3.0 * sqrt(max(dot(u, u), dot(v, v))), squared = dot(chord, chord), slack = 2.0 * frame.tolerance;
    float across = max(abs(dot(normal, u + 2.0 * v)), abs(dot(normal, 2.0 * u + v)));
    vec2 along = vec2(dot(chord, p1 - p0), dot(chord, p3 - p2));
    bool isBetween = min(along.x, along.y) >= -3e-5 * squared && max(along.x, along.y) <= squared;
    if (bend <= slack || (isBetween && across * across < squared * slack * slack)) return 1.0;
    return sqrt(max(bend * 0.25 * ERROR_SHARE / frame.tolerance, 2.0));
}

// Loads a curve into this invocation's place, and returns its number of lines.
uint loadCurve(uint index) {
    uvec2 curve = geometry[frame.curvesAt + index];
    uint degree = curve.y & 3u, tag = curve.y & ~3u;
    uvec4 rectangle = RECTANGLE(curve.y >> 2);
    vec2 p0 = loadPoint(curve.x), p3 = loadPoint(curve.x + degree), p1 = p0, p2 = p3;
    if (degree > 1u) {
        p1 = loadPoint(curve.x + 1u);
        p2 = loadPoint(curve.x + degree - 1u);
    }
    // Always going downwards gives two shapes that share an edge the very same segments, and so no crack.
    vec4 head = vec4(p0, p1), tail = vec4(p2, p3);
    if (p3.y < p0.y || (p3.y == p0.y && p3.x < p0.x)) {
        head = vec4(p3, p2);
        tail = vec4(p1, p0);
        tag |= BACKWARDS;
    }
    if (degree == 2u) {
        head.zw = mix(head.xy, head.zw, 2.0 / 3.0);
        tail.xy = mix(tail.zw, tail.xy, 2.0 / 3.0);
    }

    vec2 low = min(min(p0, p1), min(p2, p3)), high = max(max(p0, p1), max(p2, p3));
    vec2 corner = vec2(rectangleCorner(rectangle)) - 1.0, far = corner + vec2(halves(rectangle.y) * TILE + 2);
    if (rectangle.y == 0u || high.y < corner.y || any(greaterThan(low, far))) return 0u;
    float lines = (high.x - low.x + high.y - low.y) / LONGEST_LINE;
    // To the left of the rectangle only the ends matter.
    if (degree == 1u || high.x < corner.x) tag |= STRAIGHT;
    else lines = max(lines, stepsNeeded(head.xy, head.zw, tail.xy, tail.zw));

    uint lane = gl_LocalInvocationID.x;
    heads[lane] = head;
    tails[lane] = tail;
    tags[lane] = tag;
    return uint(ceil(clamp(lines, 1.0, MOST_LINES)));
}

// The end of `index` out of `count` equal steps. The curve's own ends are exact, so that its neighbours meet it. The
// points between are moved outwards, so that the lines enclose the same area as the curve.
vec2 pointAt(vec4 head, vec4 tail, bool isStraight, uint index, uint count) {
    precise float dt = 1.0 / float(count), t = float(index) * dt, s = 1.0 - t;
    precise vec2 bend = s * (head.xy - 2.0 * head.zw + tail.xy) + t * (head.zw - 2.0 * tail.xy + tail.zw);
    precise vec2 curved = (3.0 * s * t) * (s * (head.zw - head.xy) + t * (tail.xy - head.xy)) - (0.5 * dt * dt) * bend;
    precise vec2 point = head.xy + (isStraight ? t * (tail.zw - head.xy) : curved + (t * t * t) * (tail.zw - head.xy));
    return index == 0u ? head.xy : index == count ? tail.zw : point;
}

// The first invocation whose inclusive sum is more than `line`.
uint ownerOf(uint line) {
    uint owner = 0u;
    for (uint stride = GROUP / 2u; stride > 0u; stride >>= 1) {
        if (sums[owner + stride - 1u] <= line) owner += stride;
    }
    return owner;
}

void main() {
    if (halted != 0u) return;
    uint lane = gl_LocalInvocationID.x, groups = (frame.curveCount + frame.curvesPerGroup - 1u) / frame.curvesPerGroup;
    if (lane == 0u) roundSegments = 0u;
    for (uint group = gl_WorkGroupID.x; group < groups; group += gl_NumWorkGroups.x) {
        // Curves are dealt to groups four at a time, because costly ones tend to be neighbours.
        uint curve = ((lane >> 2) * groups + group) * 4u + (lane & 3u), lines = 0u;
        if (lane < frame.curvesPerGroup && curve < frame.curveCount) lines = loadCurve(curve);
        scan(lines);

        for (uint first = 0u, total = sumOfAll(); first < total; first += GROUP) {
            Line line = NO_LINE;
            uvec4 rectangle = uvec4(0u);
            if (first + lane < total) {
                uint owner = ownerOf(first + lane), before = sumBefore(owner), tag = tags[owner];
                uint index = first + lane - before, count = sums[owner] - before;
                vec4 head = heads[owner], tail = tails[owner];
                vec2 from = pointAt(head, tail, (tag & STRAIGHT) != 0u, index, count);
                vec2 to = pointAt(head, tail, (tag & STRAIGHT) != 0u, index + 1u, count);
                rectangle = RECTANGLE(tag >> 2);
                line = snapLine(from, to, (tag & BACKWARDS) != 0u ? -1 : 1, rectangle);
            }
            // One global atomic a round reserves room for the whole workgroup's segments.
            uint at = atomicAdd(roundSegments, segmentCount(line));
            SYNC();
            if (lane == 0u) {
                roundFirst = atomicAdd(segmentsNeeded, roundSegments);
                if (roundFirst + roundSegments > frame.segmentCapacity) atomicOr(lacksSegments, 1u);
                roundSegments = 0u;
            }
            SYNC();
            walkLine(line, rectangle, roundFirst + at);
        }
        SYNC();
    }
    REPORT_LOOP_CAP(cappedBeforeFine)
}
