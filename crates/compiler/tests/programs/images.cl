// as: CL1.2 spirv-O0
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void k(global uint *out, global const uint *in, read_only image2d_t ints, read_only image2d_t uints,
              read_only image2d_t reals, write_only image2d_t written) {
    int id = get_global_id(0);
    int2 place = (int2)(id % 8, id / 8);
    out += 64 * id;
    vstore4(as_uint4(read_imagei(ints, edge, place - 2)), 0, out);
    vstore4(read_imageui(uints, place), 1, out);
    vstore4(as_uint4(read_imagef(reals, smooth, convert_float2(place) * 0.3f)), 2, out);
    out[12] = get_image_width(ints) + 16 * get_image_dim(written).y;
    out[13] = get_image_channel_order(reals) + get_image_channel_data_type(uints);
    write_imagei(written, place, (int4)(id - 16, -300, 300, (int)in[id] >> 24));
}
