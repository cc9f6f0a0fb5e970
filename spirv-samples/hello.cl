// Each work-item says where it is.
kernel void hello(void) {
    printf("item %u of group %u\n", (uint)get_local_id(0), (uint)get_group_id(0));
}
