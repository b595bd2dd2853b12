// result = a x + y, for OpenGL 3.3 and ES 3.0, which have no compute shaders. One invocation is one element.
//
//     drypoint run saxpy.frag --set a=2 --in x=x.npy --in y=y.npy --out result=saxpy.npy --size 1000
#version 330 core
uniform sampler2D x;
uniform sampler2D y;
uniform float a;
out float result;

void main() {
    int i = tensorIndex();
    result = a * tensorFetch(x, i).r + tensorFetch(y, i).r;
}
