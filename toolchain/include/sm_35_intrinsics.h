/* Intrinsics of compute capability 3.5, declared with the other intrinsics. */
#ifndef __SM_35_INTRINSICS_H__
#define __SM_35_INTRINSICS_H__

#include "device_functions.h"

#endif
