//! The `surgelab` program.

fn main() {}
