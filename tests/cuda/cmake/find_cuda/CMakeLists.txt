# The module from before CUDA was a language of CMake's.
cmake_minimum_required(VERSION 3.10)
project(find_cuda C CXX)
find_package(CUDA REQUIRED)
enable_testing()

cuda_add_executable(plain ../main.c ../../compiler/arch.cu OPTIONS -arch=sm_20)
target_link_libraries(plain ${CUDA_CUBLAS_LIBRARIES} ${CUDA_curand_LIBRARY} ${CUDA_nvToolsExt_LIBRARY})
add_test(NAME real_board COMMAND plain 200)
