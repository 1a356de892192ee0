/// The system's allocator keeps, for each thread, the memory of the largest report that it made.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    turnaround::main()
}
