#version 450
// One invocation a word: copies the frame's `Status` to memory that the host can read. As a copy command it would make
// the frame wait for another engine of the GPU, which costs several times as much.
layout(local_size_x = STATUS_WORDS) in;

layout(std430, binding = 1) readonly restrict buffer Counters { uint counters[]; };
layout(std430, binding = 2) writeonly restrict buffer Report { uint report[]; };

void main() { report[gl_LocalInvocationID.x] = counters[gl_LocalInvocationID.x]; }
