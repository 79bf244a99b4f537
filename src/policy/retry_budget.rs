//! Limits retries to a share of the traffic, so that an outage adds a tenth to the load instead of tripling it.

use super::sliding::SlidingSum;
use crate::kernel::Nanos;
use crate::model::{BudgetKind, RetryBudget};

/// Ten deposits of 0.1 add up to a little under 1, and must still buy a retry.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// How far below `burst` the balance is, so that a new budget is full.
    spent: f64,
    recent: SlidingSum,
    attempts_under_way: u32,
    calls_retrying: u32,
    outcomes: u64,
    failures: u64,
}

impl Budget {
    fn deposit(&mut self, tokens: f64) {
        self.spent = (self.spent - tokens).max(0.0);
    }

    pub fn call_started(&mut self, settings: &RetryBudget, now: Nanos) {
        self.attempts_under_way += 1;
        match settings.kind {
            BudgetKind::Calls => self.deposit(settings.ratio.0),
            BudgetKind::Window(window) => self.recent.add(now, window.0, settings.ratio.0),
            _ => {}
        }
    }

    pub fn retry_started(&mut self) {
        self.attempts_under_way += 1;
    }

    /// `cost` is what this attempt took from the budget, if it was a retry.
    pub fn attempt_succeeded(&mut self, settings: &RetryBudget, cost: Option<f64>) {
        self.outcomes += 1;
        match settings.kind {
            BudgetKind::Successes => self.deposit(cost.unwrap_or(settings.ratio.0)),
            BudgetKind::Failures => self.deposit(settings.ratio.0),
            _ => {}
        }
    }

    /// Only failures of a kind that is retried count.
    pub fn attempt_failed(&mut self, settings: &RetryBudget) {
        self.outcomes += 1;
        self.failures += 1;
        if settings.kind == BudgetKind::Failures {
            self.spent = (self.spent + settings.cost.0).min(settings.burst.0);
        }
    }

    /// Pays for a retry of the attempt that has just failed, if it can. `is_retry` is whether that was one itself.
    pub fn withdraw(&mut self, settings: &RetryBudget, now: Nanos, cost: f64, is_retry: bool) -> bool {
        let (ratio, burst) = (settings.ratio.0, settings.burst.0);
        let balance = burst - self.spent;
        let allowed = match settings.kind {
            BudgetKind::Calls | BudgetKind::Successes => balance + ROUNDING >= cost,
            BudgetKind::Failures => balance > burst / 2.0 + ROUNDING,
            BudgetKind::Window(window) => burst + self.recent.sum(now, window.0) + ROUNDING >= cost,
            BudgetKind::Concurrent => {
                let most = burst.max(ratio * f64::from(self.attempts_under_way));
                f64::from(self.calls_retrying - u32::from(is_retry) + 1) <= most + ROUNDING
            }
            BudgetKind::FailureRate => {
                (self.outcomes as f64) < burst || self.failures as f64 <= ratio * self.outcomes as f64
            }
        };
        if allowed {
            match settings.kind {
                BudgetKind::Calls | BudgetKind::Successes => self.spent += cost,
                BudgetKind::Window(window) => self.recent.add(now, window.0, -cost),
                _ => {}
            }
            self.calls_retrying += u32::from(!is_retry);
            self.attempts_under_way -= 1;
        }
        allowed
    }

    /// The call is over, however it ended.
    pub fn call_ended(&mut self, has_retried: bool, was_backing_off: bool) {
        self.calls_retrying -= u32::from(has_retried);
        self.attempts_under_way -= u32::from(!was_backing_off);
    }
}

#[cfg(test)]
mod tests {
    use super::super::settings;
    use super::*;
    use crate::kernel::SECOND;

    /// How many of some calls, one after another and all failing, get one retry.
    fn retries(budget: &mut Budget, text: &str, now: Nanos, calls: u32) -> u32 {
        let settings: RetryBudget = settings(text);
        let mut granted = 0;
        for _ in 0..calls {
            budget.call_started(&settings, now);
            budget.attempt_failed(&settings);
            let retried = budget.withdraw(&settings, now, settings.cost.0, false);
            budget.call_ended(retried, retried);
            granted += u32::from(retried);
        }
        granted
    }

    #[test]
    fn ten_calls_at_a_tenth_buy_one_retry() {
        assert_eq!(retries(&mut Budget::default(), "(ratio: 0.1, burst: 1)", 0, 1001), 101);
    }

    #[test]
    fn an_aws_quota_allows_35_retries_in_an_outage() {
        assert_eq!(retries(&mut Budget::default(), "(ratio: 1, burst: 500, cost: 14, kind: Successes)", 0, 1000), 35);
    }

    #[test]
    fn grpc_stops_at_half_its_tokens() {
        assert_eq!(retries(&mut Budget::default(), "(ratio: 0.1, burst: 10, kind: Failures)", 0, 100), 4);
    }

    #[test]
    fn a_window_forgets_old_retries() {
        let (mut budget, text) = (Budget::default(), r#"(ratio: 0.2, burst: 100, kind: Window("10s"))"#);
        assert_eq!(retries(&mut budget, text, 0, 1000), 100 + 200);
        assert_eq!(retries(&mut budget, text, 10 * SECOND, 1000), 100 + 200);
    }

    #[test]
    fn envoy_allows_three_retries_at_once_or_a_fifth_of_the_traffic() {
        let settings: RetryBudget = settings("(ratio: 0.2, burst: 3, kind: Concurrent)");
        let granted = |calls| {
            let mut budget = Budget::default();
            (0..calls).for_each(|_| budget.call_started(&settings, 0));
            (0..calls).take_while(|_| budget.withdraw(&settings, 0, 1.0, false)).count()
        };
        // Each retry in its backoff is one fewer under way: n ≤ 0.2 × (100 − (n − 1)).
        assert_eq!([granted(10), granted(100)], [3, 16]);
    }

    #[test]
    fn a_failure_rate_stops_retries_once_it_has_evidence() {
        assert_eq!(retries(&mut Budget::default(), "(ratio: 0.1, burst: 5, kind: FailureRate)", 0, 100), 4);
    }
}
