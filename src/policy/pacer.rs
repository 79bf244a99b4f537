//! Holds a caller's attempts back, so that it meets fewer 429s and all its tasks heed the one it does meet.

use super::{bucket::TokenBucket, cubic::Cubic};
use crate::kernel::Nanos;
use crate::model::{Bucket, Pacer};

#[derive(Clone, Debug, Default)]
pub struct Pace {
    requests: Option<TokenBucket>,
    tokens: Option<TokenBucket>,
    found: Option<TokenBucket>,
    cubic: Cubic,
    cool_until: Nanos,
}

impl Pace {
    pub fn retune(&mut self, settings: Option<&Pacer>, now: Nanos) {
        let tuned = |bucket: Option<TokenBucket>, settings: Option<Bucket>| {
            let Bucket { rate, burst } = settings?;
            let mut bucket = bucket.unwrap_or(TokenBucket::full(now, rate.0, burst.0));
            bucket.retune(now, rate.0, burst.0);
            Some(bucket)
        };
        self.requests = tuned(self.requests, settings.and_then(|pacer| pacer.requests));
        self.tokens = tuned(self.tokens, settings.and_then(|pacer| pacer.tokens));
        self.found = self.found.filter(|_| settings.is_some_and(|pacer| pacer.adaptive));
    }

    /// The wait until an attempt with this many input tokens may go.
    pub fn wait_for(&self, now: Nanos, tokens: f64) -> Nanos {
        // One larger than the burst goes once the bucket is full, and leaves a debt, rather than block the rest for ever.
        let for_tokens = self.tokens.map(|bucket| bucket.wait_for(now, tokens).min(bucket.until_full(now)));
        let for_requests = [self.requests, self.found].map(|bucket| bucket.map(|bucket| bucket.wait_for(now, 1.0)));
        for_requests.into_iter().chain([for_tokens]).flatten().fold(self.cool_until.saturating_sub(now), Nanos::max)
    }

    pub fn send(&mut self, now: Nanos, tokens: f64) {
        for (bucket, cost) in [(&mut self.requests, 1.0), (&mut self.found, 1.0), (&mut self.tokens, tokens)] {
            bucket.iter_mut().for_each(|bucket| bucket.take(now, cost));
        }
    }

    pub fn cool_down(&mut self, until: Nanos) {
        self.cool_until = self.cool_until.max(until);
    }

    /// Feeds a response to the adaptive rate.
    pub fn adapt(&mut self, now: Nanos, throttled: bool) {
        if let Some((rate, burst)) = self.cubic.respond(now, throttled) {
            self.found.get_or_insert(TokenBucket::full(now, rate, burst)).retune(now, rate, burst);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::settings;
    use super::*;
    use crate::kernel::SECOND;

    #[test]
    fn the_slowest_meter_or_the_cool_down_decides() {
        let mut pace = Pace::default();
        pace.retune(Some(&settings("(requests: (rate: 1, burst: 1), tokens: (rate: 100, burst: 500))")), 0);
        pace.send(0, 500.0);
        assert_eq!(
            [pace.wait_for(0, 50.0), pace.wait_for(0, 300.0), pace.wait_for(0, 900.0)],
            [1, 3, 5].map(|n| n * SECOND)
        );
        pace.cool_down(30 * SECOND);
        assert_eq!(pace.wait_for(10 * SECOND, 50.0), 20 * SECOND);
    }
}
