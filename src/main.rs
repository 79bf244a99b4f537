//! The `surgelab` program.

fn main() -> std::process::ExitCode {
    surgelab::cli::main()
}
