// Copies between a strided view and a dense tensor, either way. An invocation takes every element whose dense index is
// its own number plus a multiple of the number of invocations. The host defines Element.

layout(local_size_x = 128) in;

buffer Strided { Element strided[]; };
buffer Dense { Element dense[]; };
// The length and the stride of each axis, fastest first.
uniform Axes { ivec4 axes[32]; };

layout(push_constant) uniform Copy {
    uint rank;
    uint first;
    uint count;
    uint is_scatter;
};

void main() {
    for (uint index = gl_GlobalInvocationID.x; index < count; index += gl_NumWorkGroups.x * gl_WorkGroupSize.x) {
        int rest = int(index);
        int place = int(first);
        for (uint axis = 0u; axis < rank; axis++) {
            place += rest % axes[axis].x * axes[axis].y;
            rest /= axes[axis].x;
        }
        if (is_scatter != 0u) {
            strided[place] = dense[index];
        } else {
            dense[index] = strided[place];
        }
    }
}
