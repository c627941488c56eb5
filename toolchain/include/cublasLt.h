#error "cublasLt is not implemented: docs/libraries.md says which calls of cuBLAS are"
