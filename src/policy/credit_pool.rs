//! How many credits to issue, after Breakwater: one more while the queue is short, and fewer the longer it is.

use crate::kernel::Nanos;

/// The next number of credits, before its bounds. It grows only while callers are waiting for more.
pub fn adjust(credits: u32, delay: Nanos, target: Nanos, is_wanted: bool) -> u32 {
    if delay < target {
        return credits.saturating_add(is_wanted.into());
    }
    let excess = (delay - target) as f64 / target.max(1) as f64;
    let shrunk = f64::from(credits) * (1.0 - 0.02 * excess).max(0.5);
    (shrunk as u32).min(credits.saturating_sub(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shrinks_by_at_least_one_and_at_most_half() {
        assert_eq!([99, 100, 600, 9000].map(|delay| adjust(200, delay, 100, true)), [201, 199, 180, 100]);
        assert_eq!(adjust(200, 0, 100, false), 200);
    }
}
