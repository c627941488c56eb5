/* NVTX: ranges and marks, which appear in the timeline under their names. */
#ifndef NVTOOLSEXT_H_
#define NVTOOLSEXT_H_

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st *nvtxDomainHandle_t;
typedef enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII } nvtxMessageType_t;
typedef enum {
  NVTX_PAYLOAD_UNKNOWN,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
  NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE
} nvtxPayloadType_t;

/* Only the message is shown. */
typedef struct nvtxEventAttributes_v2 {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
  } payload;
  int32_t messageType;
  union {
    const char *ascii;
  } message;
} nvtxEventAttributes_t;
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

#ifdef __cplusplus
extern "C" {
#endif

int nvtxRangePushA(const char *name);
int nvtxRangePushEx(const nvtxEventAttributes_t *attributes);
int nvtxRangePop(void);
nvtxRangeId_t nvtxRangeStartA(const char *name);
nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t *attributes);
void nvtxRangeEnd(nvtxRangeId_t range);
void nvtxMarkA(const char *name);
void nvtxMarkEx(const nvtxEventAttributes_t *attributes);

#ifdef __cplusplus
}
#endif

#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxMark nvtxMarkA

/* All domains share one timeline. */
#define nvtxDomainCreateA(name) ((void)(name), (nvtxDomainHandle_t)0)
#define nvtxDomainDestroy(domain) ((void)(domain))
#define nvtxDomainRangePushEx(domain, attributes) ((void)(domain), nvtxRangePushEx(attributes))
#define nvtxDomainRangePop(domain) ((void)(domain), nvtxRangePop())
#define nvtxDomainRangeStartEx(domain, attributes) ((void)(domain), nvtxRangeStartEx(attributes))
#define nvtxDomainRangeEnd(domain, range) ((void)(domain), nvtxRangeEnd(range))
#define nvtxDomainMarkEx(domain, attributes) ((void)(domain), nvtxMarkEx(attributes))

/* The timeline shows threads, streams and the rest by number. */
#define FERMISIM_UNNAMED(thing, name) ((void)(thing), (void)(name))
#define nvtxNameOsThreadA FERMISIM_UNNAMED
#define nvtxNameOsThread FERMISIM_UNNAMED
#define nvtxNameCategoryA FERMISIM_UNNAMED
#define nvtxNameCudaDeviceA FERMISIM_UNNAMED
#define nvtxNameCudaStreamA FERMISIM_UNNAMED
#define nvtxNameCudaEventA FERMISIM_UNNAMED

#endif
