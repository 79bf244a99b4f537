//! Virtual time, the event calendar and random streams.

/// A moment or a length of virtual time.
pub type Nanos = u64;

/// One second.
pub const SECOND: Nanos = 1_000_000_000;
