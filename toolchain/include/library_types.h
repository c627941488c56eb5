/* Types that the libraries share. */
#ifndef __LIBRARY_TYPES_H__
#define __LIBRARY_TYPES_H__

typedef enum cudaDataType_t {
#define FERMISIM_DATA_TYPE(name, number) name = number,
#include "fermisim/data_types.inc"
#undef FERMISIM_DATA_TYPE
} cudaDataType, cudaDataType_t;

typedef enum libraryPropertyType_t {
    MAJOR_VERSION,
    MINOR_VERSION,
    PATCH_LEVEL
} libraryPropertyType, libraryPropertyType_t;

/* No call takes one, but the helpers of NVIDIA's samples do. */
typedef enum cudaEmulationMantissaControl_t {
    CUDA_EMULATION_MANTISSA_CONTROL_DYNAMIC,
    CUDA_EMULATION_MANTISSA_CONTROL_FIXED
} cudaEmulationMantissaControl;

#endif
