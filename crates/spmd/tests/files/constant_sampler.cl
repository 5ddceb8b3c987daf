// A sampler argument becomes a constant, which leaves one way to read the image.
// run: global=8 out=int[8] picture=image[4]:[10,20,30,40] nearest=sampler => out=[10,10,10,20,30,40,40,40]
// applies: constant-arguments
kernel void k(global int *out, read_only image1d_t picture, sampler_t nearest) {
    int i = get_global_id(0);
    out[i] = read_imagei(picture, nearest, i - 2).x;
}
