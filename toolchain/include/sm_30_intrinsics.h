/* Intrinsics of compute capability 3.0, declared with the other intrinsics. */
#ifndef __SM_30_INTRINSICS_H__
#define __SM_30_INTRINSICS_H__

#include "device_functions.h"

#endif
