//! The `fermisim` command. Its code is in the library, which builds beside the simulator, where a
//! binary could only start after it.

/// It keeps the SMs' state in huge pages, and is quick on many threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    fermisim::cli::main(&std::env::args_os().collect::<Vec<_>>()).into()
}
