// Copies texels from one buffer to another, and adds or drops channels: no device stores three.
// One invocation writes one word of `target`.
#version 450
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Shape {
    uint channel_bytes;
    uint source_channels;
    uint target_channels;
    uint target_bytes;
    // The bits of an added alpha. Added colours are zero.
    uint one;
};

uint target_byte(uint address) {
    uint element = address / channel_bytes, within = address % channel_bytes, channel = element % target_channels;
    if (address >= target_bytes) return 0u;
    if (channel >= source_channels) return channel == 3u ? bitfieldExtract(one, int(8u * within), 8) : 0u;
    uint from = (element / target_channels * source_channels + channel) * channel_bytes + within;
    return bitfieldExtract(source[from / 4u], int(8u * (from % 4u)), 8);
}

void main() {
    uint word = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + gl_GlobalInvocationID.x;
    if (word >= uint(target.length())) return;
    uint at = 4u * word;
    target[word] = target_byte(at) | target_byte(at + 1u) << 8 | target_byte(at + 2u) << 16 | target_byte(at + 3u) << 24;
}
