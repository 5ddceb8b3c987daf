//! The worker that the driver starts.

fn main() -> std::process::ExitCode {
    bulkhead_compiler::serve()
}
