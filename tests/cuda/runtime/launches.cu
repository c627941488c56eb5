#include <cuda.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

extern "C" __global__ void set(int *to, int value) { to[threadIdx.x] = value; }

extern "C" __global__ void mix(double *out, char a, double b, short c, float d) { *out = b + (a + c + d); }

__global__ void spin(int cycles) {
  for (unsigned start = clock(); (unsigned)clock() - start < (unsigned)cycles;) {
  }
}

__global__ void __launch_bounds__(64) bounded() {}

__global__ void tiled(int *out) {
  __shared__ int tile[2000];
  tile[threadIdx.x] = (int)threadIdx.x;
  __syncthreads();
  *out = tile[1];
}

__global__ void copy_at(int *to, int to_index, const int *from, int from_index) { to[to_index] = from[from_index]; }

__global__ void forever(volatile int *flag) {
  while (!*flag) {
  }
}

__global__ void hungry(volatile float *values) {
  float kept[32];
#pragma unroll
  for (int i = 0; i < 32; i++) kept[i] = values[i];
#pragma unroll
  for (int i = 0; i < 32; i++) values[i] = kept[31 - i];
}

void properties() {
  cudaDeviceProp p;
  int count, blocks_per_sm;
  OK(cudaGetDeviceCount(&count));
  OK(cudaGetDeviceProperties(&p, 0));
  OK(cudaDeviceGetAttribute(&blocks_per_sm, cudaDevAttrMaxBlocksPerMultiprocessor, 0));
  EXPECT(count == 1 && p.maxBlocksPerMultiProcessor == blocks_per_sm && p.warpSize == 32);
  EXPECT(p.hostRegisterSupported == 1 && p.reservedSharedMemPerBlock == 0 && p.clusterLaunch == 0);
  printf("%s|%d.%d|%d|%d|%zu|%zu|%d|%d|%d|%d|%d\n", p.name, p.major, p.minor, p.multiProcessorCount,
         p.regsPerBlock, p.sharedMemPerBlock, p.totalGlobalMem >> 20, p.maxGridSize[2],
         p.concurrentKernels, p.asyncEngineCount, p.l2CacheSize, p.maxThreadsPerMultiProcessor);
}

void attributes() {
  cudaFuncAttributes a;
  int blocks, grid, block;
  OK(cudaFuncGetAttributes(&a, tiled));
  EXPECT(a.sharedSizeBytes == 8000 && a.numRegs > 0 && a.maxThreadsPerBlock == 1024 && a.binaryVersion == 20);
  OK(cudaFuncGetAttributes(&a, bounded));
  EXPECT(a.maxThreadsPerBlock == 64);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 64, 0));
  EXPECT(blocks == 6);
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, set));
  EXPECT(block == 768 && grid == 30);
  OK(cudaOccupancyMaxPotentialBlockSizeVariableSMem(&grid, &block, set, [](int threads) { return 96 * threads; }));
  EXPECT(block == 512 && grid == 15);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, set, 512, 0, cudaOccupancyDefault));
  EXPECT(blocks == 3);
  OK(cudaFuncSetCacheConfig(tiled, cudaFuncCachePreferL1));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 64, 0));
  EXPECT(blocks == 2);
  tiled<<<1, 64>>>(on_device<int>(1));
}

void refusals() {
  int *device = on_device<int>(1024);
  set<<<1, 2048>>>(device, 1);
  EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration);
  set<<<0, 32>>>(device, 1);
  EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration);
  bounded<<<1, 128>>>();
  EXPECT(cudaGetLastError() == cudaErrorLaunchOutOfResources);
  set<<<1, 32, 0, (cudaStream_t)device>>>(device, 1);
  EXPECT(cudaGetLastError() == cudaErrorInvalidResourceHandle);
  EXPECT(cudaLaunchKernel((const void *)refusals, 1, 1, NULL) == cudaErrorInvalidDeviceFunction);
  EXPECT(cudaMallocManaged(&device, 4) == cudaErrorNotSupported);
}

// With 1024 threads each may have 32 registers, and the kernel wants a few more.
void tight_fit() {
  float *values = on_device<float>(32);
  cudaFuncAttributes told;
  hungry<<<1, 1024>>>(values);
  OK(cudaGetLastError());
  OK(cudaFuncGetAttributes(&told, hungry));
  hungry<<<1, told.maxThreadsPerBlock + 1>>>(values);
  EXPECT(cudaGetLastError() == cudaErrorLaunchOutOfResources);
}

void every_way_to_launch() {
  double *out = on_device<double>(1), half = 0.5;
  char one = 1;
  short ten = 10;
  float hundred = 100;
  mix<<<1, 1>>>(out, 2, half, ten, hundred);
  EXPECT(fetch(out) == 112.5);
  void *arguments[] = {&out, &one, &half, &ten, &hundred};
  OK(cudaLaunchKernel(mix, 1, 1, arguments));
  EXPECT(fetch(out) == 111.5);
  OK(cudaConfigureCall(1, 1));
  OK(cudaSetupArgument(out, 0));
  OK(cudaSetupArgument(5, 8));
  OK(cudaLaunch("set"));
  EXPECT(fetch((int *)out) == 5);
}

void events() {
  cudaEvent_t start, end, untimed;
  cudaStream_t streams[2];
  float alone, together;
  OK(cudaEventCreate(&start) | cudaEventCreate(&end) | cudaEventCreate(&untimed, cudaEventDisableTiming));
  OK(cudaStreamCreate(&streams[0]) | cudaStreamCreate(&streams[1]));
  EXPECT(cudaEventElapsedTime(&alone, start, end) == cudaErrorInvalidResourceHandle);
  for (int count = 1; count <= 2; count++) {
    OK(cudaEventRecord(start));
    for (int i = 0; i < count; i++) spin<<<1, 1, 0, streams[i]>>>(140100);
    OK(cudaEventRecord(end));
    EXPECT(cudaEventElapsedTime(&together, start, end) == cudaErrorNotReady);
    OK(cudaEventSynchronize(end));
    OK(cudaEventElapsedTime(count == 1 ? &alone : &together, start, end));
  }
  printf("%.2f %.2f\n", alone, together);
  OK(cudaEventRecord(untimed));
  EXPECT(cudaEventElapsedTime(&alone, start, untimed) == cudaErrorInvalidResourceHandle);
}

void polling() {
  cudaStream_t slow, fast;
  int polls = 0;
  OK(cudaStreamCreate(&slow) | cudaStreamCreate(&fast));
  spin<<<1, 1, 0, slow>>>(400000);
  spin<<<1, 1, 0, fast>>>(100000);
  while (cudaStreamQuery(fast) == cudaErrorNotReady) polls++;
  EXPECT(polls > 5 && cudaStreamQuery(slow) == cudaErrorNotReady);
  OK(cudaGetLastError());
  spin<<<1, 1, 0, fast>>>(1000);
  OK(cudaThreadSynchronize());
  OK(cudaStreamQuery(slow));
}

void *count_up(void *number) {
  int *device = on_device<int>(32), own = (int)(size_t)number;
  for (int i = 0; i < 20; i++) {
    set<<<1, 32>>>(device, own * 100 + i);
    EXPECT(fetch(device + 31) == own * 100 + i);
    if (own % 2) cudaSetDevice(5);
    EXPECT(cudaGetLastError() == (own % 2 ? cudaErrorInvalidDevice : cudaSuccess));
  }
  OK(cudaFree(device));
  return NULL;
}

void threads() {
  pthread_t all[4];
  for (size_t i = 0; i < 4; i++) OK(pthread_create(&all[i], NULL, count_up, (void *)i));
  for (pthread_t thread : all) OK(pthread_join(thread, NULL));
}

void forked() {
  int status;
  pid_t child = fork();
  count_up(child ? (void *)2 : NULL);
  if (!child) _exit(0);
  EXPECT(wait(&status) == child && status == 0);
}

void fault() {
  int *device = on_device<int>(32);
  set<<<1, 32>>>(device, 1);
  copy_at<<<1, 1>>>(device, 1 << 26, device, 0);
  OK(cudaGetLastError());
  EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
  EXPECT(cudaMalloc(&device, 4) == cudaErrorLaunchFailure);
  OK(cudaDeviceReset());
  device = on_device<int>(32);
  set<<<1, 32>>>(device, 3);
  EXPECT(fetch(device) == 3);
  exit(7);
}

void near_miss() {
  int *device = on_device<int>(4);
  set<<<1, 4>>>(device, 9);
  copy_at<<<1, 1>>>(device, 0, device, -100);
  copy_at<<<1, 1>>>(device, 5, device, 1);
  EXPECT(fetch(device) == 0x7f7f7f7f);
}

void endless() {
  forever<<<1, 1>>>(on_device<int>(1));
  for (;;) cudaDeviceSynchronize();
}

void crash() {
  set<<<1, 1>>>(on_device<int>(1), 1);
  OK(cudaDeviceSynchronize());
  forever<<<1, 1>>>(on_device<int>(1));
  raise(SIGSEGV);
}

void driver() {
  CUcontext context, current;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr from_driver;
  EXPECT(cuMemAlloc(&from_driver, 4) == CUDA_ERROR_NOT_INITIALIZED);
  OK(cuInit(0) | cuCtxCreate(&context, 0, 0) | cuCtxGetCurrent(&current));
  EXPECT(current == context);
  unsigned sizes[3] = {0, 0, 7};
  OK(cuMemGetInfo(&sizes[0], &sizes[1]));
  EXPECT(sizes[0] == 1536U << 20 && sizes[1] == sizes[0] && sizes[2] == 7);
  EXPECT(cuModuleLoad(&module, "absent.ptx") == CUDA_ERROR_FILE_NOT_FOUND);
  EXPECT(cuModuleLoadData(&module, ".version 2.3 nonsense") == CUDA_ERROR_INVALID_PTX);
  OK(cuModuleLoad(&module, "../../../examples/saxpy.ptx"));
  EXPECT(cuModuleGetFunction(&kernel, module, "absent") == CUDA_ERROR_NOT_FOUND);
  OK(cuModuleGetFunction(&kernel, module, "_Z5saxpyifPKfPf"));

  float *from_runtime = on_device<float>(32), two = 2;
  int count = 32;
  OK(cuMemAlloc(&from_driver, 128));
  OK(cuMemsetD32(from_driver, 0x40400000, 32));
  void *arguments[] = {&count, &two, &from_driver, &from_runtime};
  OK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, 0, arguments, NULL));
  EXPECT(fetch(from_runtime + 31) == 6);

  struct {
    int count;
    float factor;
    CUdeviceptr x, y;
  } packed = {32, 10, from_driver, (CUdeviceptr)from_runtime};
  size_t bytes = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  OK(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, 0, NULL, extra));
  OK(cuParamSeti(kernel, 0, 32) | cuParamSetf(kernel, 4, 100) | cuParamSetv(kernel, 8, &packed.x, 16));
  OK(cuParamSetSize(kernel, 24) | cuFuncSetBlockShape(kernel, 32, 1, 1) | cuLaunchGrid(kernel, 1, 1));
  OK(cuMemcpyDtoH(&two, (CUdeviceptr)from_runtime, 4));
  EXPECT(two == 336);
  OK(cudaFree((void *)from_driver));
  OK(cuModuleUnload(module));
  EXPECT(cuLaunchGrid(kernel, 1, 1) == CUDA_ERROR_INVALID_HANDLE);
  OK(cuCtxDestroy(context));
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(properties), CASE(attributes), CASE(refusals), CASE(every_way_to_launch),
                        CASE(tight_fit), CASE(events), CASE(polling), CASE(threads), CASE(forked), CASE(fault),
                        CASE(near_miss), CASE(endless), CASE(crash), CASE(driver)};
  return run_case(cases, argc, argv);
}
