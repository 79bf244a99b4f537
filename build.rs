//! Rebuilds the program when a built-in file is added or removed, which `include_dir!` cannot notice by itself.

fn main() {
    for folder in ["models", "experiments", "assets"] {
        if std::path::Path::new(folder).exists() {
            println!("cargo::rerun-if-changed={folder}");
        }
    }
}
