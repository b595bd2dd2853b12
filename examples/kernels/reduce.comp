// Sums an array into one element of `sums` for each workgroup. One invocation adds every so-many elements, and then
// its workgroup folds those in shared memory. For a large array run many groups, and then one more over their sums.
//
//     drypoint run reduce.comp --in values=x.npy --out sums=sum.npy:1 --groups 1
#version 450
const uint GROUP = 256;
layout(local_size_x = GROUP) in;

layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

shared float partial[GROUP];

void main() {
    uint own = gl_LocalInvocationID.x;
    float sum = 0.0;
    for (uint i = gl_GlobalInvocationID.x; i < values.length(); i += gl_NumWorkGroups.x * GROUP) sum += values[i];
    partial[own] = sum;
    for (uint apart = GROUP / 2; apart > 0; apart /= 2) {
        barrier();
        if (own < apart) partial[own] += partial[own + apart];
    }
    if (own == 0) sums[gl_WorkGroupID.x] = partial[0];
}
