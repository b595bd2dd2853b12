#pragma once

// The light that a matt surface sends back, with a floor that stands for light from all around.
float lambert(vec3 normal, vec3 to_light) {
    return max(dot(normalize(normal), to_light), 0.1);
}
