//! The Retry-After that a service sends. Fixed advice brings everyone it turned away back at once.

use crate::kernel::{FOREVER, Nanos, SECOND, round_nanos};
use crate::model::RetryAfter;

/// `relief` is when the service expects room, and `draw` is from 0 up to 1.
pub fn advise(settings: &RetryAfter, relief: Nanos, draw: f64) -> Nanos {
    let is_known = settings.computed && relief < FOREVER;
    let wait = if is_known { relief.max(settings.wait.0) } else { settings.wait.0 };
    let wait = round_nanos(wait as f64 * (1.0 + settings.jitter.0 * draw));
    if settings.whole_seconds { wait.next_multiple_of(SECOND) } else { wait }
}

#[cfg(test)]
mod tests {
    use super::super::{MILLISECOND, settings};
    use super::*;

    #[test]
    fn advice_is_fixed_computed_jittered_or_rounded_up() {
        let advised = |text| advise(&settings(text), 4200 * MILLISECOND, 0.5) / MILLISECOND;
        assert_eq!(advised(r#""3s""#), 3000);
        assert_eq!(advised("(computed: true)"), 4200);
        assert_eq!(advised("(computed: true, whole_seconds: true)"), 5000);
        assert_eq!(advised(r#"(wait: "3s", jitter: 1)"#), 4500);
    }
}
