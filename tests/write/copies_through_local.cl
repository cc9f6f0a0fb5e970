// The array keeps its length though only copies name it, and each copy starts an event of its own.
// build: writer
// input: in.npy i16 0..6
// test: run --global 2 --local 2 --arg zeros:i16:6 --arg in.npy --checked --save 0=-
// line: 0 0 1 0 2 0
kernel void spread(global short *out, global const short *in) {
  local short stage[3];
  event_t arrived = async_work_group_copy(stage, in, 3, 0);
  wait_group_events(1, &arrived);
  event_t left = async_work_group_strided_copy(out, stage, 3, 2, 0);
  wait_group_events(1, &left);
}
