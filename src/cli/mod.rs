//! Commands.

pub mod sync;

pub fn main() -> std::process::ExitCode {
    if let Some(Err(error)) = crate::store::embedded::run_role() {
        eprintln!("error: {error:#}");
        return std::process::ExitCode::FAILURE;
    }
    std::process::ExitCode::SUCCESS
}
