#version 450
// Counts a loop's turns. The count comes from a uniform, so that the compiler cannot remove the loop.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Count { uint count; };
layout(binding = 1) uniform Probe { uint iterations; };

void main() {
    uint done = 0u;
    for (uint turn = 0u; turn < iterations; turn++) done++;
    count = done;
}
