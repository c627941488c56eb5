// Managed memory: its values, and when its pages move.
#include "../check.h"

enum { PAGE = 65536, INTS = 8 * PAGE / 4 };

__global__ void add(int *values, int count, int by) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) values[i] += by;
}

__global__ void sum(const int *values, int count, int *total) {
  int own = 0;
  for (int i = threadIdx.x; i < count; i += blockDim.x) own += values[i];
  atomicAdd(total, own);
}

int *filled() {
  int *values;
  OK(cudaMallocManaged(&values, INTS * sizeof(int)));
  for (int i = 0; i < INTS; i++) values[i] = i;
  return values;
}

// Eight pages go to the device, stay for a second kernel, and one comes back and goes again.
void on_demand() {
  int *values = filled();
  add<<<30, 256>>>(values, INTS, 1);
  add<<<30, 256>>>(values, INTS, 1);
  OK(cudaDeviceSynchronize());
  EXPECT(values[INTS / 2] == INTS / 2 + 2);
  add<<<30, 256>>>(values, INTS, 1);
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < INTS; i++) EXPECT(values[i] == i + 3);
  OK(cudaFree(values));
}

void prefetched() {
  int *values = filled();
  OK(cudaMemPrefetchAsync(values, INTS * sizeof(int), 0));
  add<<<30, 256>>>(values, INTS, 1);
  OK(cudaMemPrefetchAsync(values, INTS * sizeof(int), cudaCpuDeviceId));
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < INTS; i++) EXPECT(values[i] == i + 1);
  EXPECT(cudaMemPrefetchAsync(values, INTS * sizeof(int) + 1, 0) == cudaErrorInvalidValue);
  EXPECT(cudaMemPrefetchAsync(on_device<int>(1), 4, 0) == cudaErrorInvalidValue);
  OK(cudaFree(values));
}

// The first half is kept on both sides, and the second on the host.
void advised() {
  int *values = filled(), *total = on_device<int>(1);
  OK(cudaMemAdvise(values, 4 * PAGE, cudaMemAdviseSetReadMostly, 0));
  OK(cudaMemAdvise(values + INTS / 2, 4 * PAGE, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
  for (int round = 0; round < 2; round++) {
    OK(cudaMemset(total, 0, 4));
    sum<<<1, 256>>>(values, INTS, total);
    unsigned wanted = 0, got = fetch(total);
    for (int i = 0; i < INTS; i++) wanted += values[i];
    EXPECT(got == wanted);
  }
  OK(cudaFree(values));
}

struct Node {
  int value;
  Node *next;
};

__managed__ int counter = 5, table[100];
__device__ __managed__ Node head;
int beside = 7;

__global__ void walk(int *entries) {
  for (Node *node = &head; node; node = node->next) counter += node->value;
  entries[99] = counter;
}

__global__ void follow(int **pointer) { **pointer += 1; }

void pointers() {
  EXPECT(counter == 5);
  Node *last = &head;
  for (int i = 1; i <= 10; i++, last = last->next) {
    OK(cudaMallocManaged(&last->next, sizeof(Node)));
    *last->next = {i, nullptr};
  }
  walk<<<1, 1>>>(table);
  OK(cudaDeviceSynchronize());
  EXPECT(counter == 60 && table[99] == 60 && fetch(table + 99) == 60 && beside == 7);

  int **stored, copied;
  OK(cudaMallocManaged(&stored, sizeof *stored));
  *stored = &counter;
  follow<<<1, 1>>>(stored);
  OK(cudaMemcpyFromSymbol(&copied, counter, 4));
  EXPECT(copied == 61);
  OK(cudaMemset(table, 1, sizeof table));
  EXPECT(table[3] == 0x01010101);
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, stored));
  EXPECT(attributes.type == cudaMemoryTypeManaged);

  OK(cudaDeviceReset());
  head.next = nullptr;
  walk<<<1, 1>>>(table);
  OK(cudaDeviceSynchronize());
  EXPECT(table[99] == counter && counter > 0);
}

void overrun() {
  int *values;
  OK(cudaMallocManaged(&values, 1024));
  add<<<1, 512>>>(values, 257, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(on_demand), CASE(prefetched), CASE(advised), CASE(pointers), CASE(overrun)};
  return run_case(cases, argc, argv);
}
