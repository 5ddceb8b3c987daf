// normalise lacks: target("
kernel void k(global int *p, local int *q) {
    event_t events[2] = {async_work_group_copy(q, p, 4, 0), async_work_group_copy(q + 4, p, 4, 0)};
    wait_group_events(2, events);
}
