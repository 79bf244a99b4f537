//! A look-aside cache. Only a lookup that succeeds refills it, so an overloaded store can keep it empty for good.

use crate::kernel::Nanos;
use crate::model::Cache;

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// The share of entries missing, so that a new cache is full.
    missing: f64,
    counted_at: Nanos,
}

impl Contents {
    /// The share of entries that are present.
    pub fn present(&mut self, settings: &Cache, now: Nanos) -> f64 {
        if let Some(ttl) = settings.ttl {
            let surviving = (-((now - self.counted_at) as f64) / ttl.0.max(1) as f64).exp();
            self.missing = 1.0 - (1.0 - self.missing) * surviving;
        }
        self.counted_at = now;
        1.0 - self.missing
    }

    pub fn fill_one(&mut self, settings: &Cache, now: Nanos) {
        self.missing = (1.0 - self.present(settings, now) - 1.0 / f64::from(settings.entries.get())).max(0.0);
    }

    pub fn flush(&mut self) {
        self.missing = 1.0;
    }
}

#[cfg(test)]
mod tests {
    use super::super::settings;
    use super::*;
    use crate::kernel::SECOND;

    #[test]
    fn fills_restore_it_and_time_wears_it_down() {
        let (settings, mut contents) = (settings(r#"(hit_rate: 0.9, entries: 8, ttl: "1s")"#), Contents::default());
        contents.flush();
        (0..4).for_each(|_| contents.fill_one(&settings, 0));
        assert_eq!(contents.present(&settings, 0), 0.5);
        assert!((contents.present(&settings, SECOND) - 0.5 / std::f64::consts::E).abs() < 1e-12);
    }
}
