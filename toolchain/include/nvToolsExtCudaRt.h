/* <nvToolsExt.h> has all of NVTX. */
#include "nvToolsExt.h"
