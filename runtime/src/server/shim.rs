//! The part of a program's C library that every API needs. The APIs' own calls go after it.

/// Sends calls over the socket, and stands in for the C library's clocks. It is for programs that
/// expect the structures of CUDA `abi`.
pub fn source(abi: u32) -> String {
    let (connection, clocks) =
        (include_str!("../../shim/connection.c"), include_str!("../../shim/clocks.c"));
    format!("#define FERMISIM_ABI {abi}\n{connection}{clocks}")
}
