#error "cuRAND's generator MTGP32 is not implemented: use the default one, `curandState`"
