// c = a b, for row-major matrices of m x k and k x n. One invocation is one element of c. A workgroup walks along k,
// and keeps a tile of each input in shared memory, so that each element is read from its buffer once a workgroup.
//
//     drypoint run matmul.comp --set m=20 --set k=24 --set n=17 --in a=a.npy --in b=b.npy --out c=c.npy --size 17,20
#version 450
const uint TILE = 16;
layout(local_size_x = TILE, local_size_y = TILE) in;

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint m, k, n; };

shared float a_tile[TILE][TILE];
shared float b_tile[TILE][TILE];

void main() {
    uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    float sum = 0.0;
    for (uint start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0;
        b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0.0;
        barrier();
        for (uint i = 0; i < TILE; i++) sum += a_tile[y][i] * b_tile[i][x];
        barrier();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
