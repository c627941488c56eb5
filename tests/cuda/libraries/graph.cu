// Calls of both libraries, captured once and then launched twice.
#include "arrays.h"

#include <cublas_v2.h>
#include <curand.h>

int main() {
  const int n = 5000;
  Array<float> x(n), y(n), scalars(2), random(8);
  cudaStream_t stream;
  cublasHandle_t handle;
  curandGenerator_t generator, on_host;
  OK(cudaStreamCreate(&stream));
  OK(cublasCreate(&handle));
  OK(cublasSetStream(handle, stream));
  OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  OK(curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT));
  OK(curandSetStream(generator, stream));

  cudaGraph_t graph;
  cudaGraphExec_t instance;
  float alpha = 2;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cublasSaxpy(handle, n, &alpha, x.device, 1, y.device, 1));
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasSdot(handle, n, x.device, 1, y.device, 1, scalars.device));
  OK(cublasGetVectorAsync(1, sizeof(float), scalars.device, 1, &scalars[1], 1, stream));
  OK(curandGenerateUniform(generator, random.device, 8));
  OK(cudaStreamEndCapture(stream, &graph));
  EXPECT(y.agrees() && random.agrees());

  // The graph has the value that the scalar had.
  alpha = 100;
  OK(cudaGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
  OK(cudaGraphLaunch(instance, stream));
  OK(cudaGraphLaunch(instance, stream));
  OK(cudaStreamSynchronize(stream));
  float dot = 0;
  for (int i = 0; i < n; i++) dot += x[i] * (y[i] += 4 * x[i]);
  OK(curandGenerateUniform(on_host, &random[0], 8));
  EXPECT(y.agrees() && scalars[1] == dot && random.agrees());
}
