#include "check.h"

__constant__ int table[4] = {1, 2, 3, 4};
static __device__ int counter = 7;
namespace inner {
__device__ float scale;
}

__global__ void add(int *values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

__global__ void use_symbols() { counter += (int)inner::scale * table[3]; }

struct Span {
  char tag;
  int *values;
};

__global__ void through_structure(Span span) { span.values[threadIdx.x] *= span.tag; }

void linear() {
  size_t before, after, total;
  OK(cudaMemGetInfo(&before, &total));
  int host[64], *a = on_device<int>(64), *b = on_device<int>(64);
  OK(cudaMemGetInfo(&after, &total));
  EXPECT(before - after == 512 && (size_t)a % 256 == 0);
  for (int i = 0; i < 64; i++) host[i] = i;
  OK(cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice));
  add<<<2, 32>>>(a, 100);
  OK(cudaMemset(b, 1, sizeof host));
  OK(cudaMemcpy(b + 1, a, 8, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpy(host, b, 16, cudaMemcpyDefault));
  EXPECT(host[0] == 0x01010101 && host[1] == 100 && host[2] == 101 && host[3] == 0x01010101);
  OK(cudaMemcpy(host, host + 10, 4, cudaMemcpyHostToHost));
  EXPECT(host[0] == 10);
  OK(cudaFree(a));
  OK(cudaFree(NULL));
}

void pitched() {
  char *image, host[5][7], back[5][7] = {}, (*pinned)[7];
  size_t pitch;
  for (int i = 0; i < 35; i++) host[i / 7][i % 7] = (char)i;
  OK(cudaMallocPitch(&image, &pitch, 7, 5));
  EXPECT(pitch >= 7 && pitch % 64 == 0);
  OK(cudaMemcpy2D(image, pitch, host, 7, 7, 5, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(image + pitch + 1, pitch, 99, 2, 2));
  OK(cudaMemcpy2D(back, 7, image, pitch, 6, 5, cudaMemcpyDeviceToHost));
  EXPECT(back[1][0] == 7 && back[2][2] == 99 && back[2][3] == 17 && back[4][5] == 33 && back[4][6] == 0);
  OK(cudaMallocHost(&pinned, sizeof host));
  memset(pinned, 55, sizeof host);
  OK(cudaMemcpy2DAsync(pinned, 7, image, pitch, 3, 5, cudaMemcpyDeviceToHost));
  OK(cudaStreamSynchronize(0));
  EXPECT(pinned[4][2] == 30 && pinned[3][3] == 55);
  EXPECT(cudaMemcpy2D(image, 4, host, 7, 7, 5, cudaMemcpyHostToDevice) == cudaErrorInvalidPitchValue);
}

void volumes() {
  short host[4][3][5], back[2][2][2];
  for (int i = 0; i < 60; i++) host[i / 15][i / 5 % 3][i % 5] = (short)i;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  cudaArray *array;
  cudaPitchedPtr volume;
  OK(cudaMalloc3DArray(&array, &format, make_cudaExtent(5, 3, 4)));
  OK(cudaMalloc3D(&volume, make_cudaExtent(10, 3, 4)));
  OK(cudaMemset3D(volume, 1, make_cudaExtent(10, 3, 4)));

  cudaMemcpy3DParms in = {}, across = {}, out = {};
  in.srcPtr = make_cudaPitchedPtr(host, 10, 5, 3), in.dstArray = array;
  in.extent = make_cudaExtent(5, 3, 4), in.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&in));
  across.srcArray = array, across.srcPos = make_cudaPos(3, 1, 2), across.dstPtr = volume;
  across.extent = make_cudaExtent(2, 2, 2), across.kind = cudaMemcpyDeviceToDevice;
  OK(cudaMemcpy3D(&across));
  out.srcPtr = volume, out.srcPos = make_cudaPos(2, 0, 0), out.dstPtr = make_cudaPitchedPtr(back, 4, 2, 2);
  out.extent = make_cudaExtent(4, 2, 2), out.kind = cudaMemcpyDeviceToHost;
  OK(cudaMemcpy3D(&out));
  EXPECT(back[0][0][0] == host[2][1][4] && back[1][1][0] == host[3][2][4] && back[1][0][1] == 0x0101);
  across.srcPos.x = 4;
  EXPECT(cudaMemcpy3D(&across) == cudaErrorInvalidValue);
}

void arrays() {
  float host[12], back[4];
  for (int i = 0; i < 12; i++) host[i] = (float)i;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>(), three = {8, 8, 8, 0, cudaChannelFormatKindSigned};
  cudaArray *array, *other;
  OK(cudaMallocArray(&array, &format, 4, 3));
  OK(cudaMemcpyToArray(array, 0, 0, host, sizeof host, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DFromArray(back, 8, array, 8, 1, 8, 2, cudaMemcpyDeviceToHost));
  EXPECT(back[0] == 6 && back[3] == 11);
  EXPECT(cudaMallocArray(&other, &three, 4, 3) == cudaErrorInvalidChannelDescriptor);
  EXPECT(cudaMallocArray(&other, &format, 1 << 17, 3) == cudaErrorInvalidValue);
  OK(cudaFreeArray(array));
  EXPECT(cudaFreeArray(array) == cudaErrorInvalidResourceHandle);
}

void symbols() {
  const int ten = 10;
  const float two = 2;
  const char *name = "counter";
  int value, *address;
  size_t bytes;
  OK(cudaMemcpyToSymbol(table, &ten, 4, 12));
  OK(cudaMemcpyToSymbol("inner::scale", &two, 4));
  use_symbols<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&value, name, 4));
  OK(cudaGetSymbolAddress((void **)&address, counter));
  OK(cudaGetSymbolSize(&bytes, table));
  EXPECT(value == 27 && fetch(address) == 27 && bytes == 16);
  EXPECT(cudaMemcpyToSymbol(table, &ten, 4, 16) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToSymbol("nothing", &ten, 4) == cudaErrorInvalidSymbol);
  EXPECT(cudaMemcpyToSymbol(value, &ten, 4) == cudaErrorInvalidSymbol);
  OK(cudaThreadExit());
  OK(cudaMemcpyFromSymbol(&value, counter, 4));
  EXPECT(value == 7);
}

// A queued copy reads what an earlier one in its stream will write.
void pinned_chain() {
  int *host, *a = on_device<int>(32), *b = on_device<int>(32);
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaMallocHost(&host, 256));
  host[0] = 1;
  for (int round = 0; round < 3; round++) {
    OK(cudaMemcpyAsync(round % 2 ? a : b, host, 128, cudaMemcpyHostToDevice, stream));
    add<<<1, 32, 0, stream>>>(round % 2 ? a : b, 10);
    OK(cudaMemcpyAsync(host, round % 2 ? a : b, 128, cudaMemcpyDeviceToHost, stream));
  }
  host[40] = 5;
  OK(cudaStreamSynchronize(stream));
  EXPECT(host[0] == 31 && host[31] == 30 && host[40] == 5);
  OK(cudaFreeHost(host));
}

void mapped() {
  int *host, *device, *registered = (int *)calloc(64, 4);
  OK(cudaSetDeviceFlags(cudaDeviceMapHost));
  OK(cudaHostAlloc(&host, 1 << 16, cudaHostAllocMapped));
  OK(cudaHostGetDevicePointer(&device, host, 0));
  host[3] = 4;
  add<<<32, 256>>>(device, 1);
  host[9000] = 77;
  add<<<32, 256>>>(device, 1);
  OK(cudaDeviceSynchronize());
  EXPECT(host[3] == 6 && host[8191] == 2 && host[8192] == 0 && host[9000] == 77);

  OK(cudaHostRegister(registered, 256, cudaHostRegisterMapped));
  EXPECT(cudaHostRegister(registered + 8, 8, 0) == cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&device, registered + 32, 0));
  add<<<1, 32>>>(device, 9);
  OK(cudaHostUnregister(registered));
  EXPECT(registered[31] == 0 && registered[32] == 9);
}

void unified() {
  int *host;
  OK(cudaMallocHost(&host, 128));
  host[31] = 6;
  through_structure<<<1, 32>>>(Span{7, host});
  OK(cudaDeviceSynchronize());
  EXPECT(host[31] == 42);
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, host + 1));
  EXPECT(attributes.memoryType == cudaMemoryTypeHost && attributes.hostPointer == host + 1);
}

void mistakes() {
  int host[8], *device = on_device<int>(4);
  void *huge;
  EXPECT(cudaMalloc(&huge, (size_t)1 << 40) == cudaErrorMemoryAllocation);
  EXPECT(cudaMalloc(&huge, ~(size_t)0) == cudaErrorMemoryAllocation);
  EXPECT(cudaMallocHost(&huge, ~(size_t)0) == cudaErrorMemoryAllocation);
  EXPECT(cudaMalloc(NULL, 4) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(device, host, 32, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(device, device, 4, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(device, NULL, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(device, host, ~(size_t)0, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(device, host, 4, (cudaMemcpyKind)7) == cudaErrorInvalidMemcpyDirection);
  EXPECT(cudaFree(device + 1) == cudaErrorInvalidDevicePointer);
  EXPECT(cudaFreeHost(host) == cudaErrorInvalidValue);
  EXPECT(cudaSetDevice(1) == cudaErrorInvalidDevice);
  OK(cudaFree(device));
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidDevice && cudaGetLastError() == cudaErrorInvalidDevice);
  OK(cudaGetLastError());
  EXPECT(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);
  EXPECT(strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady") == 0);
  EXPECT(cudaErrorStubLibrary == 34 && strcmp(cudaGetErrorString(cudaErrorTimeout), "timeout") == 0);
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(linear), CASE(pitched), CASE(volumes), CASE(arrays), CASE(symbols),
                        CASE(pinned_chain), CASE(mapped), CASE(unified), CASE(mistakes)};
  return run_case(cases, argc, argv);
}
