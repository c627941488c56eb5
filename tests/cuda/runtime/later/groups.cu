// Cooperative groups.
#include "../check.h"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>

namespace cg = cooperative_groups;

struct Seen { int of[96][12]; };

__device__ int sum_in(cg::thread_group group, int *room, int value) {
  room[group.thread_rank()] = value;
  group.sync();
  int sum = 0;
  for (unsigned rank = 0; rank < group.size(); rank++) sum += room[rank];
  cg::sync(group);
  return sum;
}

__global__ void look(Seen *seen) {
  __shared__ int room[96];
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
  const int rank = block.thread_rank();
  int *out = seen->of[rank];
  out[0] = sum_in(block, room, rank);
  out[1] = sum_in(cg::tiled_partition(block, 4), room + rank / 4 * 4, rank);
  out[2] = cg::reduce(tile, rank, cg::greater<int>());
  out[3] = cg::exclusive_scan(tile, 2);
  out[4] = tile.ballot(rank % 2) + 1000 * tile.meta_group_rank();
  out[5] = tile.shfl_down(make_int3(0, 0, rank), 3).z;
  out[6] = cg::labeled_partition(cg::tiled_partition<32>(block), rank % 5).size();
  if (rank % 3 == 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    out[7] = active.thread_rank();
    out[8] = cg::reduce(active, 1.5, cg::plus<double>()) * 2;
    out[9] = active.shfl(rank, 1);
    out[10] = active.ballot(active.thread_rank() >= 2);
    out[11] = cg::tiled_partition(active, 4).shfl_up(rank, 1);
  }
}

void kinds() {
  Seen *seen = on_device<Seen>(1);
  OK(cudaMemset(seen, 0, sizeof *seen));
  look<<<1, dim3(8, 4, 3)>>>(seen);
  const Seen got = fetch(seen);
  for (int rank = 0; rank < 96; rank++) {
    const int *out = got.of[rank], first = (rank / 32 * 32 + 2) / 3 * 3, count = rank < 64 ? 11 : 10;
    EXPECT(out[0] == 95 * 48 && out[1] == rank / 4 * 16 + 6 && out[2] == (rank | 7));
    EXPECT(out[3] == rank % 8 * 2 && out[4] == 0xaa + rank / 8 * 1000);
    EXPECT(out[5] == (rank % 8 < 5 ? rank + 3 : rank) && out[6] == (rank % 32 % 5 < 2 ? 7 : 6));
    if (rank % 3 != 0) continue;
    EXPECT(out[7] == (rank - first) / 3 && out[8] == 3 * count && out[9] == first + 3);
    EXPECT(out[10] == (1 << count) - 4 && out[11] == (out[7] % 4 ? rank - 3 : rank));
  }
}

// Each round, every thread takes the value of one in another block.
__global__ void rotate(int *values, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  const int own = grid.thread_rank(), count = grid.size();
  values[own] = own;
  for (int round = 0; round < rounds; round++) {
    grid.sync();
    const int taken = values[(own + 200) % count];
    grid.sync();
    values[own] = taken;
  }
}

void grid_barrier() {
  int per_sm, rounds = 3;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, rotate, 128, 0));
  const int blocks = 15 * per_sm;
  int *values = on_device<int>(blocks * 128);
  void *arguments[] = {&values, &rounds};
  for (int grid : {blocks, 7}) {
    OK(cudaLaunchCooperativeKernel(rotate, grid, 128, arguments));
    EXPECT(fetch(values + 500) == 1100 % (grid * 128));
  }
  EXPECT(cudaLaunchCooperativeKernel(rotate, blocks + 1, 128, arguments) == cudaErrorCooperativeLaunchTooLarge);
}

__global__ void reverse_twice(int *values) {
  __shared__ int staged[2][128];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  cg::invoke_one(block, [&] { init(&barrier, block.size()); });
  cg::memcpy_async(block, staged[0], values, sizeof staged[0]);
  cg::wait(block);
  values[threadIdx.x] = staged[0][127 - threadIdx.x] + threadIdx.x;
  barrier.wait(barrier.arrive());
  cuda::memcpy_async(block, staged[1], values, cuda::aligned_size_t<4>(sizeof staged[1]), barrier);
  barrier.arrive_and_wait();
  values[threadIdx.x] = staged[1][127 - threadIdx.x];
}

void staged_copies() {
  int *values = on_device<int>(128);
  OK(cudaMemset(values, 0, 512));
  reverse_twice<<<1, 128>>>(values);
  EXPECT(fetch(values) == 127 && fetch(values + 100) == 27);
}

void plain_launch() {
  rotate<<<2, 128>>>(on_device<int>(256), 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(kinds), CASE(grid_barrier), CASE(staged_copies), CASE(plain_launch)};
  return run_case(cases, argc, argv);
}
