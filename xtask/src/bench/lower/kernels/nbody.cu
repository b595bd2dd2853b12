// Twin of nbody.comp.
extern "C" __global__ void __launch_bounds__(256) k(const float4* __restrict__ x, float4* __restrict__ y, int n) {
    __shared__ float4 tile[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    float4 p = x[i], acc = {};
    for (int base = 0; base < n; base += 256) {
        tile[t] = x[base + t];
        __syncthreads();
        for (int j = 0; j < 256; j++) {
            float4 q = tile[j];
            float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z, r2 = dx * dx + dy * dy + dz * dz + 0.01f;
            float r = rsqrtf(r2), s = q.w * r * r * r;
            acc.x += dx * s; acc.y += dy * s; acc.z += dz * s;
        }
        __syncthreads();
    }
    y[i] = acc;
}
