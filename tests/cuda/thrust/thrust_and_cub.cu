// Thrust's and CUB's algorithms against the C++ library's. `.ci/thrust` runs it.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <cub/warp/warp_scan.cuh>
#include <functional>
#include <numeric>
#include <vector>

// Several tiles of each algorithm, and a part of one.
const int COUNT = 10007;
const int THREADS = 64, ITEMS = 2;

typedef thrust::device_vector<int> Numbers;

int wrong = 0;

void expect(const char *what, const Numbers &got, const std::vector<int> &wanted) {
  const thrust::host_vector<int> copy = got;
  const bool is_right = std::equal(copy.begin(), copy.end(), wanted.begin(), wanted.end());
  if (!is_right) printf("%s is wrong\n", what);
  wrong += !is_right;
}

__global__ void sort_block(int *keys) {
  typedef cub::BlockRadixSort<int, THREADS, ITEMS> Sort;
  __shared__ Sort::TempStorage storage;
  int own[ITEMS];
  cub::LoadDirectBlocked(threadIdx.x, keys, own);
  Sort(storage).Sort(own);
  cub::StoreDirectBlocked(threadIdx.x, keys, own);
}

__global__ void scan_warp(int *values) {
  __shared__ cub::WarpScan<int>::TempStorage storage;
  cub::WarpScan<int>(storage).InclusiveSum(values[threadIdx.x], values[threadIdx.x]);
}

void check_thrust(const std::vector<int> &input) {
  Numbers numbers(input), result(COUNT);
  std::vector<int> wanted(COUNT);
  const int factor = 3;

  auto scale = [=] __host__ __device__(int x) { return factor * x; };
  const int sum = thrust::transform_reduce(numbers.begin(), numbers.end(), scale, 0, thrust::plus<int>());
  expect("reduce", Numbers(1, sum), {factor * std::accumulate(input.begin(), input.end(), 0)});

  thrust::transform(numbers.begin(), numbers.end(), result.begin(),
                    [=] __device__(int x) { return x + factor; });
  std::transform(input.begin(), input.end(), wanted.begin(), [=](int x) { return x + factor; });
  expect("transform", result, wanted);

  thrust::inclusive_scan(numbers.begin(), numbers.end(), result.begin());
  std::partial_sum(input.begin(), input.end(), wanted.begin());
  expect("scan", result, wanted);

  thrust::sort(numbers.begin(), numbers.end(), [] __device__(int a, int b) { return a > b; });
  wanted = input;
  std::sort(wanted.begin(), wanted.end(), std::greater<int>());
  expect("sort", numbers, wanted);
}

void check_cub(const std::vector<int> &input) {
  std::vector<int> wanted(input.begin(), input.begin() + THREADS * ITEMS);
  Numbers numbers(wanted);
  sort_block<<<1, THREADS>>>(numbers.data().get());
  std::sort(wanted.begin(), wanted.end());
  expect("a block's sort", numbers, wanted);

  scan_warp<<<1, 32>>>(numbers.data().get());
  std::partial_sum(wanted.begin(), wanted.begin() + 32, wanted.begin());
  expect("a warp's scan", numbers, wanted);

  numbers = input;
  Numbers kept(COUNT), count(1);
  auto is_odd = [] __host__ __device__(int x) { return x % 2 != 0; };
  size_t bytes = 0;
  auto select = [&](void *storage) {
    cub::DeviceSelect::If(storage, bytes, numbers.data().get(), kept.data().get(),
                          count.data().get(), COUNT, is_odd);
  };
  select(nullptr);
  select(thrust::device_vector<char>(bytes).data().get());
  kept.resize(count[0]);
  wanted.clear();
  std::copy_if(input.begin(), input.end(), std::back_inserter(wanted), is_odd);
  expect("select", kept, wanted);
}

int main() {
  std::vector<int> input(COUNT);
  for (int i = 0; i < COUNT; i++) input[i] = i * 7919 % 2003 - 1000;
  check_thrust(input);
  check_cub(input);
  printf("%d wrong\n", wrong);
  return wrong;
}
