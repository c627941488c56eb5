// Priorities, callbacks, graphs, NVTX and large launches. It compiles for every board, so that
// their refusals show.
#include "../check.h"
#include <atomic>
#include <nvtx3/nvToolsExt.h>

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
__global__ void add(int *sum, const int *a, const int *b) { *sum = *a + *b; }

__global__ void spin(int cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}

cudaStream_t new_stream() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  return stream;
}

int *pinned_zero() {
  int *number;
  OK(cudaMallocHost(&number, sizeof *number));
  *number = 0;
  return number;
}

void priorities() {
  int least, greatest, priority;
  cudaStream_t high;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  OK(cudaStreamCreateWithPriority(&high, cudaStreamNonBlocking, greatest));
  OK(cudaStreamGetPriority(high, &priority));
  EXPECT(priority == greatest && greatest < least);
  spin<<<900, 512, 0, new_stream()>>>(4000);
  spin<<<90, 512, 0, high>>>(4000);
}

void append_seven(void *number) { *(int *)number = *(int *)number * 10 + 7; }

std::atomic<int> heard(-1), may_return(0);

void report(cudaStream_t, cudaError_t status, void *) {
  EXPECT(cudaDeviceSynchronize() == cudaErrorNotPermitted);
  heard = status;
  while (!may_return) {}
}

void callbacks() {
  const cudaStream_t stream = new_stream();
  int *number = pinned_zero();
  append<<<1, 1, 0, stream>>>(number, 1);
  OK(cudaLaunchHostFunc(stream, append_seven, number));
  append<<<1, 1, 0, stream>>>(number, 2);
  OK(cudaStreamSynchronize(stream));
  EXPECT(*number == 172);
}

// The program waits for its callback with no call, and the callback waits for the program.
void unattended() {
  spin<<<1, 1>>>(100);
  OK(cudaStreamAddCallback(0, report, nullptr, 0));
  while (heard != cudaSuccess) {}
  EXPECT(cudaStreamQuery(0) == cudaErrorNotReady);
  may_return = 1;
  OK(cudaDeviceSynchronize());

  append<<<1, 1>>>(nullptr, 1);
  OK(cudaStreamAddCallback(0, report, nullptr, 0));
  EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure && heard == cudaErrorLaunchFailure);
}

// A fork and a join, with a copy from pageable memory that a function of the host has just changed.
void captured() {
  const cudaStream_t stream = new_stream(), branch = new_stream();
  int *numbers = on_device<int>(3), *result = pinned_zero(), seed = 0;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaEventCreate(&event));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMemsetAsync(numbers, 0, 12, stream));
  OK(cudaLaunchHostFunc(stream, append_seven, &seed));
  OK(cudaMemcpyAsync(numbers, &seed, 4, cudaMemcpyHostToDevice, stream));
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(branch, event));
  append<<<1, 1, 0, stream>>>(numbers, 1);
  spin<<<1, 1, 0, branch>>>(20000);
  append<<<1, 1, 0, branch>>>(numbers + 1, 2);
  OK(cudaEventRecord(event, branch));
  OK(cudaStreamWaitEvent(stream, event));
  add<<<1, 1, 0, stream>>>(numbers + 2, numbers, numbers + 1);
  OK(cudaMemcpyAsync(result, numbers + 2, 4, cudaMemcpyDeviceToHost, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaDeviceSynchronize());
  size_t nodes;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT(nodes == 8 && seed == 0 && *result == 0);

  OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(cudaGraphDestroy(graph));
  for (int wanted : {73, 773}) {
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    EXPECT(*result == wanted);
  }
  OK(cudaGraphExecDestroy(executable));
}

void built() {
  int *number = pinned_zero(), digit = 1;
  void *arguments[] = {&number, &digit};
  const cudaKernelNodeParams kernel = {(void *)append, dim3(1), dim3(1), 0, arguments, nullptr};
  cudaGraph_t graph, child;
  cudaGraphNode_t first, second, third;
  cudaGraphExec_t executable;
  OK(cudaGraphCreate(&child, 0));
  OK(cudaGraphAddKernelNode(&first, child, nullptr, 0, &kernel));
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddChildGraphNode(&second, graph, nullptr, 0, child));
  digit = 2;
  OK(cudaGraphAddKernelNode(&third, graph, nullptr, 0, &kernel));
  OK(cudaGraphAddDependencies(graph, &third, &second, 1));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphLaunch(executable, 0));
  digit = 3;
  OK(cudaGraphExecKernelNodeSetParams(executable, third, &kernel));
  OK(cudaGraphLaunch(executable, 0));
  cudaGraphExecUpdateResultInfo outcome;
  EXPECT(cudaGraphExecUpdate(executable, child, &outcome) == cudaErrorGraphExecUpdateFailure);
  OK(cudaGraphExecUpdate(executable, graph, &outcome));
  OK(cudaGraphLaunch(executable, 0));
  OK(cudaDeviceSynchronize());
  EXPECT(*number == 213121);
  OK(cudaGraphAddDependencies(graph, &second, &third, 1));
  EXPECT(cudaGraphInstantiate(&executable, graph, 0) == cudaErrorInvalidValue);
}

void bad_captures() {
  const cudaStream_t stream = new_stream(), branch = new_stream();
  cudaGraph_t graph;
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  EXPECT(cudaStreamBeginCapture(0) == cudaErrorStreamCaptureUnsupported);
  OK(cudaStreamBeginCapture(stream));
  EXPECT(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated && !graph);
  OK(cudaStreamBeginCapture(stream));
  EXPECT(cudaMemset(pinned_zero(), 0, 4) == cudaErrorStreamCaptureImplicit);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
  OK(cudaStreamBeginCapture(stream));
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(branch, event));
  spin<<<1, 1, 0, branch>>>(1);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureUnjoined);
  OK(cudaStreamSynchronize(branch));
}

// Twenty launches one by one, and then as a graph.
void ranges() {
  const cudaStream_t stream = new_stream();
  const auto issue = [&] {
    for (int launch = 0; launch < 20; launch++) spin<<<1, 1, 0, stream>>>(1);
  };
  EXPECT(nvtxRangePushA("<all>") == 0 && nvtxRangePush("one by one") == 1);
  issue();
  OK(cudaDeviceSynchronize());
  EXPECT(nvtxRangePop() == 1);
  nvtxMarkA("between");
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  if (cudaStreamBeginCapture(stream) != cudaSuccess) return;
  issue();
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  const nvtxRangeId_t range = nvtxRangeStartA("graph");
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaDeviceSynchronize());
  nvtxRangeEnd(range);
}

// As a tutorial would write it, with nothing checked.
void unchecked() {
  float *values;
  cudaMallocManaged(&values, 1 << 20);
  puts("allocated");
  *(volatile float *)&values[1000] = 1;
}

void cooperative() {
  int cycles = 1;
  void *arguments[] = {&cycles};
  OK(cudaLaunchCooperativeKernel(spin, 1, 1, arguments));
}

void vast_grid() {
  spin<<<65536, 1>>>(0);
  OK(cudaGetLastError());
}

// It holds sixty values at once.
__global__ void hungry(volatile int *values) {
  int held[60], sum = 0;
#pragma unroll
  for (int i = 0; i < 60; i++) held[i] = values[i];
#pragma unroll
  for (int i = 0; i < 60; i++) sum = sum * 3 + held[59 - i];
  if (threadIdx.x == 0) values[60] = sum;
}

void spills_with(int threads) {
  int *values = on_device<int>(61), wanted = 0, start[60];
  for (int i = 0; i < 60; i++) start[59 - i] = i % 2 * (i > 44), wanted = wanted * 3 + start[59 - i];
  OK(cudaMemcpy(values, start, sizeof start, cudaMemcpyHostToDevice));
  hungry<<<1, threads>>>(values);
  OK(cudaGetLastError());
  EXPECT(fetch(values + 60) == wanted);
}

void wide_block() { spills_with(768); }
void widest_block() { spills_with(1024); }

int main(int argc, char **argv) {
  const Case cases[] = {CASE(priorities), CASE(callbacks), CASE(unattended), CASE(captured), CASE(built),
                        CASE(bad_captures), CASE(ranges), CASE(unchecked), CASE(cooperative), CASE(vast_grid),
                        CASE(wide_block), CASE(widest_block)};
  return run_case(cases, argc, argv);
}
