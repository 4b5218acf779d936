//! The `pilcrow` binary.

fn main() -> std::process::ExitCode {
    pilcrow::cli::main()
}
