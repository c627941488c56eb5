// Races in global memory, each beside a twin that is right. A comment marks each line at which a race
// must be reported, with how many lines further on the other access is, and a part of the detail.
#include <stdio.h>

#define I (blockIdx.x * blockDim.x + threadIdx.x)

const int BLOCKS = 40, THREADS = 64, N = BLOCKS * THREADS;

__device__ int total, lock, tickets, turn;
__device__ volatile int ready, published;

// Between blocks.

__global__ void count() {
  total = total + 1;  // race +0: `total`
}
__global__ void count_atomically() { atomicAdd(&total, 1); }

__global__ void all_write_their_number(int *out) {
  if (threadIdx.x == 0) out[0] = blockIdx.x;  // race +0: writes there
}
__global__ void all_write_one_value(const int *in, int *out) {
  if (I % 3 == 0) out[0] = 1;
  out[1] = in[0] + 5;
}

__global__ void smooth_in_place(int *values) {
  int right = values[(I + blockDim.x) % N];
  values[I] = right + 1;  // race -1: reads there
}
__global__ void smooth(const int *in, int *out) { out[I] = in[I] + in[(I + blockDim.x) % N]; }

// It is `smooth` again, and only its arguments make the race.
__global__ void smooth_onto_itself(const int *in, int *out) {
  int right = in[(I + blockDim.x) % N];
  out[I] = right + 1;  // race -1: of `allocation 1`
}

__global__ void through_a_table(int **table) {
  int right = table[0][(I + blockDim.x) % N];
  table[1][I] = right + 1;  // race -1: of `allocation 1`
}

__global__ void clear_and_count() {
  if (I == 0) total = 0;  // race +1: does an atomic there
  atomicAdd(&total, 1);
}

__global__ void count_and_read(int *out) {
  atomicAdd(&total, 1);  // race +1: reads there
  out[I] = total;
}

__global__ void largest(const int *in) {
  if (in[I] + (int)I > total) total = in[I] + I;  // race +0: `total`
}
__global__ void largest_atomically(const int *in) {
  if (in[I] + (int)I > total) atomicMax(&total, in[I] + I);
}

__global__ void take_while_there_are_any(int *stock, int *out) {
  if (*stock > 0 && atomicSub(stock, 1) > 0) out[I] = 1;
}
__global__ void take_without_looking_again(int *stock) {
  if (*stock > 0) atomicSub(stock, 1);  // race +0: reads there
}

__global__ void add_by_swapping(float *sum) {
  if (threadIdx.x != 0) return;
  int old = *(int *)sum, assumed;
  do {
    assumed = old;
    old = atomicCAS((int *)sum, assumed, __float_as_int(__int_as_float(assumed) + 1));
  } while (old != assumed);
}

__global__ void mark_neighbours(int *levels, int level) {
  if (levels[I] == level && levels[I * 7 % 100] == 0) levels[I * 7 % 100] = level + 1;
}

__global__ void publish_without_waiting(const int *in, int *out) {
  if (I == 0) published = in[0];  // race +2: `published`
  atomicOr(&total, 0);
  out[I] = published;
}

// Bytes.

__global__ void word_over_bytes(char *bytes) {
  if (I == 0) *(int *)bytes = bytes[64] + 0x01010101;
  if (I == 100) bytes[3] = bytes[65] + 9;  // race -1: byte 3 of
}
__global__ void a_byte_for_each_block(char *bytes) { bytes[threadIdx.x * gridDim.x + blockIdx.x] += 1; }

// Between the warps of a block, and the lanes of a warp.

__global__ void reverse(int *values) {
  int other = values[blockDim.x - 1 - threadIdx.x];
  values[threadIdx.x] = other + 1;  // race -1: with no barrier between
}
__global__ void reverse_with_barriers(int *values) {
  for (int round = 0; round < 3; round++) {
    int other = values[(blockIdx.x + 1) * blockDim.x - 1 - threadIdx.x];
    __syncthreads();
    values[I] = other + 1;
    __syncthreads();
  }
}

__global__ void barrier_is_not_for_the_grid(int *values, int *out) {
  values[I] = I;  // race +2: blocks run in any order
  __syncthreads();
  out[I] = values[N - 1 - I];
}

__global__ void lanes_collide(int *out) {
  out[threadIdx.x / 2] = threadIdx.x;  // race +0: at the same time
}
__global__ void warp_synchronous(volatile int *sums) {
  for (unsigned half = 16; half > 0; half /= 2)
    if (threadIdx.x < half) sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + half];
}

__global__ void producer_and_consumer(int *goods, int *out) {
  if (threadIdx.x < 32) {
    goods[threadIdx.x] = threadIdx.x;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x] = goods[63 - threadIdx.x];
  }
}

// Fences, flags and locks.

__device__ bool is_last_block() {
  __shared__ bool is_last;
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc((unsigned *)&tickets, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (is_last && threadIdx.x == 0) tickets = 0;
  return is_last;
}
__global__ void last_block_without_fence(int *parts, int *out) {
  parts[I] = I;  // race +1: reads there
  if (is_last_block()) out[threadIdx.x] = parts[threadIdx.x * gridDim.x];
}
__global__ void last_block(int *parts, int *out) {
  parts[I] = I;
  __threadfence();
  if (is_last_block()) out[threadIdx.x] = parts[threadIdx.x * gridDim.x];
}

__global__ void flag_with_block_fence(volatile int *message, int *out) {
  if (blockIdx.x == 1) {
    *message = 42;  // race +5: reads there
    __threadfence_block();
    ready = 1;
  } else {
    while (ready != 1) {}
    out[0] = *message;
  }
}
__global__ void flag(int *message, int *out) {
  if (blockIdx.x == 1) {
    *message = out[1];
    __threadfence();
    ready = 2;
  } else {
    while (ready != 2) {}
    __threadfence();
    out[0] = *message + ready;
    ready = 0;
  }
}

__global__ void take_turns(int *values) {
  if (threadIdx.x == 0)
    while (atomicAdd(&turn, 0) != blockIdx.x) {}
  __syncthreads();
  values[threadIdx.x] += blockIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) __threadfence(), atomicAdd(&turn, 1);
}

__global__ void outside_the_lock(int *out) {
  while (atomicCAS(&lock, 0, 1) != 0) {}
  total += 1;  // race +3: reads there
  __threadfence();
  atomicExch(&lock, 0);
  out[I] = *(volatile int *)&total;
}
__global__ void behind_a_lock() {
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(&lock, 0, 1) != 0) {}
  *(volatile int *)&total += 1;
  atomicExch(&lock, 0);
}
__global__ void behind_a_lock_that_a_store_opens() {
  while (atomicExch(&lock, 1) != 0) {}
  total += 1;
  __threadfence();
  lock = 0;
}

__global__ void behind_a_ticket_lock(int *counters) {
  int ticket = atomicAdd(&counters[0], 1);
  while (atomicAdd(&counters[1], 0) != ticket) {}
  *(volatile int *)&total += 1;
  __threadfence();
  *(volatile int *)&counters[1] += 1;
}

// As CUB's scans pass their sums on.
__global__ void flag_in_l2(int *message, int *out) {
  int seen = 0;
  if (blockIdx.x == 1) {
    message[0] = out[1];
    __threadfence();
    asm volatile("st.cg.u32 [%0], %1;" ::"l"(message + 32), "r"(out[1] | 1) : "memory");
  } else {
    while (!seen) asm volatile("ld.cg.u32 %0, [%1];" : "=r"(seen) : "l"(message + 32) : "memory");
    __threadfence();
    out[0] = message[0] + seen;
  }
}

__global__ void grid_barriers(int *values, int *arrived) {
  for (int round = 1; round <= 6; round++) {
    int *from = values + round % 2 * N / 2, *to = values + (round + 1) % 2 * N / 2;
    to[I] = from[(I + blockDim.x) % (gridDim.x * blockDim.x)] + 1;
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(arrived, 1);
      while (*(volatile int *)arrived < round * gridDim.x) {}
    }
    __syncthreads();
  }
}

__global__ void use_the_heap(int *out, int words) {
  int *block = (int *)malloc(words * sizeof(int));
  for (int k = 0; k < words; k++) block[k] = I + k;
  out[I] = block[I % words];
  free(block);
}

// Between streams. Each use of a kernel has a line of its own.

template <int USE> __global__ void check(const int *in, int *out) { out[I] = in[I] == 1; }
__global__ void fill(int *out) { out[I] = 1; }
__global__ void fill_beside_a_reader(int *out) {
  out[I] = 1;  // race -3: of kernel `check<1>` reads there
}
__global__ void fill_after_too_early_an_event(int *out) {
  out[I] = 1;  // race -6: no event or wait between
}
__global__ void fill_beside_the_default_stream(int *out) {
  out[I] = 1;  // race -9: in stream 0
}
__global__ void fill_while_it_is_fetched(int *out) {
  out[I] = 1;  // race: a copy reads there
}
__global__ void fill_while_it_is_fetched_slowly(int *out) {
  out[I] = 1;  // race: a copy reads there
}
__global__ void read_while_it_is_sent(const int *in, int *out) {
  int value = in[I];  // race: a copy or fill writes there
  out[I] = value;
}
__global__ void count_in_the_host(int *mapped) {
  *mapped += 1;  // race +0: reads there
}

#define GRID <<<BLOCKS, THREADS>>>
#define IN(stream) <<<BLOCKS, THREADS, 0, stream>>>

static void use_streams(int *a, int *b) {
  static int pageable[N];
  int *pinned, *mapped;
  cudaHostAlloc(&pinned, sizeof pageable, cudaHostAllocMapped);
  cudaHostGetDevicePointer(&mapped, pinned, 0);
  count_in_the_host GRID(mapped);
  cudaStream_t one, two, apart;
  cudaStreamCreate(&one), cudaStreamCreate(&two);
  cudaEvent_t event;
  cudaEventCreate(&event);

  fill IN(one)(a), check<0> IN(one)(a, b);
  fill GRID(a), check<0> IN(two)(a, b);
  cudaEventRecord(event, two), cudaStreamWaitEvent(one, event, 0), fill IN(one)(a);
  cudaStreamSynchronize(one), check<0> IN(two)(a, b);
  cudaEventRecord(event, two), cudaEventSynchronize(event), fill IN(one)(a);
  while (cudaStreamQuery(one) == cudaErrorNotReady) {}
  cudaMemcpyAsync(pinned, a, sizeof pageable, cudaMemcpyDeviceToHost, two);
  cudaDeviceSynchronize();
  fill<<<1, 33, 0, one>>>(a), check<0><<<1, 32, 0, two>>>(a + 33, b);
  cudaDeviceSynchronize();

  fill_beside_a_reader IN(one)(a), check<1> IN(two)(a, b);
  cudaDeviceSynchronize();
  cudaEventRecord(event, two), check<2> IN(two)(a, b);
  cudaStreamWaitEvent(one, event, 0), fill_after_too_early_an_event IN(one)(a);
  cudaDeviceSynchronize();
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  check<3> GRID(a, b), fill_beside_the_default_stream IN(apart)(a);
  cudaDeviceSynchronize();
  fill_while_it_is_fetched IN(one)(a), cudaMemcpyAsync(pinned, a, sizeof pageable, cudaMemcpyDeviceToHost, two);
  cudaDeviceSynchronize();
  fill_while_it_is_fetched_slowly IN(one)(a), cudaMemcpyAsync(pageable, a, sizeof pageable, cudaMemcpyDeviceToHost, two);
  cudaDeviceSynchronize();
  cudaMemcpyAsync(a, pinned, sizeof pageable, cudaMemcpyHostToDevice, one), read_while_it_is_sent IN(two)(a, b);
  cudaDeviceSynchronize();
}

int main() {
  int *a, *b, **table;
  cudaSetDeviceFlags(cudaDeviceMapHost);
  cudaMalloc(&a, N * sizeof(int)), cudaMalloc(&b, N * sizeof(int)), cudaMalloc(&table, 2 * sizeof a);
  int *twice[] = {a, a};
  cudaMemcpy(table, twice, sizeof twice, cudaMemcpyHostToDevice);
  cudaMemset(a, 0, N * sizeof(int)), cudaMemset(b, 0, N * sizeof(int));

  mark_neighbours GRID(a, 0);
  count GRID(), count_atomically GRID();
  all_write_their_number GRID(b), all_write_one_value GRID(a, b);
  smooth_in_place GRID(a), smooth GRID(a, b), smooth_onto_itself GRID(a, a), through_a_table GRID(table);
  clear_and_count GRID(), count_and_read GRID(b);
  clear_and_count<<<1, 1>>>(), largest GRID(a), clear_and_count<<<1, 1>>>(), largest_atomically GRID(a);
  cudaMemset(a, 1, sizeof(int));
  take_while_there_are_any GRID(a, b), take_without_looking_again GRID(a);
  add_by_swapping GRID((float *)b), publish_without_waiting GRID(a, b);
  cudaMemset(b, 0, N * sizeof(int));
  word_over_bytes GRID((char *)b), a_byte_for_each_block GRID((char *)b);
  reverse<<<1, THREADS>>>(a), reverse_with_barriers GRID(a), barrier_is_not_for_the_grid GRID(a, b);
  lanes_collide<<<1, 32>>>(b), warp_synchronous<<<1, 32>>>(a), producer_and_consumer<<<1, 64>>>(a, b);
  last_block_without_fence GRID(a, b), last_block GRID(a, b);
  flag_with_block_fence<<<2, 1>>>(a, b), flag<<<2, 1>>>(a, b), take_turns<<<8, THREADS>>>(a);
  outside_the_lock<<<8, 1>>>(b), behind_a_lock<<<8, THREADS>>>(), behind_a_lock_that_a_store_opens<<<8, 1>>>();
  cudaMemset(a, 0, N * sizeof(int));
  behind_a_ticket_lock<<<8, 1>>>(a), flag_in_l2<<<2, 1>>>(a, b);
  cudaMemset(b, 0, sizeof(int));
  grid_barriers<<<12, THREADS>>>(a, b), use_the_heap<<<300, 8>>>(b, 7);
  use_streams(a, b);
  puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
