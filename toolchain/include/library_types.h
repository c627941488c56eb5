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

#endif
