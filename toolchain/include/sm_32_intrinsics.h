/* Intrinsics of compute capability 3.2, declared with the other intrinsics. */
#ifndef __SM_32_INTRINSICS_H__
#define __SM_32_INTRINSICS_H__

#include "device_functions.h"

#endif
