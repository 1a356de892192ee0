fn main() -> std::process::ExitCode {
    turnaround::cli::main()
}
