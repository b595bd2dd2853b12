// Rings, written as for Shadertoy. A derivative keeps their edges smooth at any size. The preamble supplies the rest:
//
//     drypoint run rings.frag --size 320,180 --set iResolution=320,180,1 --set iTime=1 --out color=rings.png --preamble '
//         uniform vec3 iResolution; uniform float iTime; out vec4 color; void mainImage(out vec4, vec2);
//         void main() { mainImage(color, gl_FragCoord.xy); }'
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 point = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    float wave = sin(20.0 * length(point) - iTime);
    float ink = smoothstep(-1.0, 1.0, wave / fwidth(wave));
    fragColor = vec4(mix(vec3(0.1, 0.2, 0.4), vec3(0.9, 0.8, 0.6), ink), 1.0);
}
