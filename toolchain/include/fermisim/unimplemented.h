/* Calls that programs name on paths that they may never take. Each fails by name when it is made. */
#pragma once

#include "../driver_types.h"

typedef struct cudaIpcMemHandle_st {
  char reserved[64];
} cudaIpcMemHandle_t, cudaIpcEventHandle_t;
#define cudaIpcMemLazyEnablePeerAccess 1

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *pointer);
cudaError_t cudaIpcOpenMemHandle(void **pointer, cudaIpcMemHandle_t handle, unsigned flags);
cudaError_t cudaIpcCloseMemHandle(void *pointer);
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event);
cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t handle);

#ifdef __cplusplus
}
#endif
