// y = a x + y. One invocation is one element.
//
//     drypoint run saxpy.comp --set a=2 --in x=x.npy --in y=y.npy --out y=saxpy.npy --size 1000
#version 450
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Scale { float a; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < y.length()) y[i] += a * x[i];
}
