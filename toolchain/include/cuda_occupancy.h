/* NVIDIA's calculator of occupancy, for a device that need not be present. Libraries include it
   without using it. It is not provided, and each of its calls is an error that says what to use. */
#ifndef __CUDA_OCCUPANCY_H__
#define __CUDA_OCCUPANCY_H__

#define __FERMISIM_NO_CALCULATOR                                                                   \
    _Pragma("GCC error \"cuda_occupancy.h is not provided: use the runtime's cudaOccupancy calls\"")
#define cudaOccDeviceProp __FERMISIM_NO_CALCULATOR
#define cudaOccMaxActiveBlocksPerMultiprocessor __FERMISIM_NO_CALCULATOR
#define cudaOccMaxPotentialOccupancyBlockSize __FERMISIM_NO_CALCULATOR

#endif
