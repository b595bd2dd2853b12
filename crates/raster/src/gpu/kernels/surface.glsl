// Reading and writing the surface's pixels. Places are relative to the piece.

#if FORMAT == FORMAT_RGBA8_FOURS
// Rows are a multiple of four pixels long, so every store can be 16 bytes.
layout(std430, binding = 7) restrict buffer Surface { uvec4 surface[]; };
vec4 loadPixel(uint at) { return unpackUnorm4x8(surface[at >> 2][at & 3u]); }
#elif FORMAT == FORMAT_RGBA8
layout(std430, binding = 7) restrict buffer Surface { uint surface[]; };
vec4 loadPixel(uint at) { return unpackUnorm4x8(surface[at]); }
#elif FORMAT == FORMAT_RGBA_F32
layout(std430, binding = 7) restrict buffer Surface { vec4 surface[]; };
vec4 loadPixel(uint at) { return surface[at]; }
#else
layout(std430, binding = 7) restrict buffer Surface { float surface[]; };
vec4 loadPixel(uint at) { return vec4(surface[at]); }
#endif

// Unsigned, since a driver that ends a loop early can send an invocation anywhere, and only the piece is drawn again.
bool isInPiece(ivec2 place) { return all(lessThan(uvec2(place), uvec2(halves(frame.pieceSize)))); }
uint pixelIndex(ivec2 place) { return frame.surfaceStart + uint(place.y) * frame.surfaceStride + uint(place.x); }

// packUnorm4x8 leaves the rounding of a half to the driver.
uint packPixel(vec4 colour) {
    uvec4 bytes = uvec4(clamp(colour, 0.0, 1.0) * 255.0 + 0.5);
    return bytes.r | bytes.g << 8 | bytes.b << 16 | bytes.a << 24;
}

#if FORMAT == FORMAT_RGBA8_FOURS
shared uint finishedPixels[LANES];

void storeFour(ivec2 place, vec4 colours[4]) {
    uvec4 four = uvec4(packPixel(colours[0]), packPixel(colours[1]), packPixel(colours[2]), packPixel(colours[3]));
    if (isInPiece(place)) surface[pixelIndex(place) >> 2] = four;
}

// Every invocation of the workgroup calls this, each with the pixel after its neighbour's.
void storeOne(ivec2 place, vec4 colour) {
    uint lane = gl_LocalInvocationID.x;
    finishedPixels[lane] = packPixel(colour);
    SYNC();
    if ((lane & 3u) != 0u || !isInPiece(place)) return;
    surface[pixelIndex(place) >> 2] =
        uvec4(finishedPixels[lane], finishedPixels[lane + 1u], finishedPixels[lane + 2u], finishedPixels[lane + 3u]);
}
#else
void storeOne(ivec2 place, vec4 colour) {
    if (!isInPiece(place)) return;
#if FORMAT == FORMAT_RGBA8
    surface[pixelIndex(place)] = packPixel(colour);
#elif FORMAT == FORMAT_RGBA_F32
    surface[pixelIndex(place)] = colour;
#else
    surface[pixelIndex(place)] = colour.a;
#endif
}

void storeFour(ivec2 place, vec4 colours[4]) {
    for (int x = 0; x < 4; x++) storeOne(place + ivec2(x, 0), colours[x]);
}
#endif
