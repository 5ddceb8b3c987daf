// Neighbouring components are stored together, and a volatile store stays so.
// normalise lacks: store <8 x float>
// normalise has: store <4 x float>
// normalise has: store volatile i16
// normalise lacks: store volatile <2 x i16>
kernel void k(global float8 *v, volatile global short2 *w) {
    v->hi = 1;
    w->y = 2;
}
