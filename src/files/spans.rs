//! Files of spans from disk.

use std::{fs::File, io::Read, path::Path};

const BYTES_MAX: u64 = 1 << 30;

/// The bytes of a file of spans, which may also be a pipe.
pub fn read_spans(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(BYTES_MAX + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 <= BYTES_MAX => Ok(bytes),
        Ok(_) => Err(format!("{} is over the limit of 1 GiB; export fewer traces", path.display())),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}
