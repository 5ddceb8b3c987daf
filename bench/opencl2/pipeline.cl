// A producer sends each value with its place, and a consumer writes what it makes of each there.
typedef struct {
    int place;
    float value;
} Packet;

kernel void produce(global const float *values, write_only pipe Packet to) {
    Packet packet = {get_global_id(0), values[get_global_id(0)]};
    write_pipe(to, &packet);
}

kernel void consume(read_only pipe Packet from, global float *results) {
    Packet packet;
    if (read_pipe(from, &packet) == 0)
        results[packet.place] = 2 * packet.value;
}

// The same, with one reservation for each group.
kernel void produce_in_groups(global const float *values, write_only pipe Packet to) {
    Packet packet = {get_global_id(0), values[get_global_id(0)]};
    reserve_id_t slots = work_group_reserve_write_pipe(to, get_local_size(0));
    if (is_valid_reserve_id(slots)) {
        write_pipe(to, slots, get_local_id(0), &packet);
        work_group_commit_write_pipe(to, slots);
    }
}

kernel void consume_in_groups(read_only pipe Packet from, global float *results) {
    Packet packet;
    reserve_id_t slots = work_group_reserve_read_pipe(from, get_local_size(0));
    if (is_valid_reserve_id(slots)) {
        read_pipe(from, slots, get_local_id(0), &packet);
        work_group_commit_read_pipe(from, slots);
        results[packet.place] = 2 * packet.value;
    }
}
