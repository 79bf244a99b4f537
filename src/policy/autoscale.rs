//! Sizes a service to its load. New replicas come late, so it cures a trend and not a burst.

use crate::model::Autoscale;

/// The replicas wanted for a mean number of requests in flight.
pub fn replicas_wanted(settings: &Autoscale, in_flight: f64, workers: u32) -> u32 {
    // The margin keeps a load that fits exactly from being rounded up to one more replica.
    let wanted = (in_flight / (f64::from(workers) * settings.target.0) - 1e-9).ceil() as u32;
    wanted.min(settings.max.get()).max(settings.min.get())
}

#[cfg(test)]
mod tests {
    use super::super::settings;
    use super::*;

    #[test]
    fn it_rounds_up_within_its_bounds() {
        let settings = settings(r#"(min: 2, max: 8, target: 0.7, delay: "1m")"#);
        assert_eq!([0.0, 21.0, 22.0, 900.0].map(|load| replicas_wanted(&settings, load, 10)), [2, 3, 4, 8]);
    }
}
