//! Why work ends badly.

use super::vocabulary;

macro_rules! reasons {
    ($(#[doc = $help:literal] $variant:ident $name:literal,)*) => {
        vocabulary! {
            /// Why a request or a task did not succeed. In a list, `Overload` also stands for each kind of 429.
            #[derive(Copy, Eq, PartialOrd, Ord, Hash)]
            pub enum Reason {
                $(#[doc = $help] $variant,)*
            }
        }

        impl Reason {
            /// Every reason.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The reason as metric names spell it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What the reason means, in a sentence.
            pub fn help(self) -> &'static str {
                match self {
                    $(Self::$variant => $help.trim_start(),)*
                }
            }
        }
    };
}

reasons! {
    /// The service was overloaded, and said no more.
    Overload "overload",
    /// The queue was full.
    QueueFull "queue_full",
    /// A limit on the rate of requests was reached.
    RateLimit "rate_limit",
    /// A limit on tokens was reached.
    TokenLimit "token_limit",
    /// A limit on spending was reached.
    CostLimit "cost_limit",
    /// A limit on concurrency was reached.
    Concurrency "concurrency",
    /// The tenant had used its share.
    TenantBudget "tenant_budget",
    /// It was shed to protect more urgent work.
    Shed "shed",
    /// It could not have met its deadline, given the queue.
    QueueDeadline "queue_deadline",
    /// It was pushed out of a full queue.
    Evicted "evicted",
    /// Policy forbade it, and said no more.
    Policy "policy",
    /// It waited in a queue for too long.
    Expired "expired",
    /// A full queue lost it without a word.
    Dropped "dropped",
    /// The caller's timeout passed.
    Timeout "timeout",
    /// The task's deadline passed, or would have before the next attempt.
    Deadline "deadline",
    /// A step failed, or a call further down did.
    Error "error",
    /// The service was down.
    Outage "outage",
    /// Its replica crashed.
    Crash "crash",
    /// Whoever wanted it stopped waiting.
    Cancelled "cancelled",
    /// A stream's reader fell too far behind.
    Disconnected "disconnected",
    /// The caller's circuit breaker was open.
    BreakerOpen "breaker_open",
    /// The caller's adaptive throttle refused it.
    Throttled "throttled",
    /// Too much was already waiting at the sender, or for a permit.
    BacklogFull "backlog_full",
    /// The task had spent its budget.
    TaskBudget "task_budget",
    /// A ladder had no rung that the task may use.
    NoSafeRung "no_safe_rung",
}

impl Reason {
    /// Whether a service gives this reason when it turns work away for overload.
    pub fn is_overload(self) -> bool {
        self <= Self::Evicted
    }

    /// Whether a list of reasons covers this one.
    pub fn is_among(self, reasons: &[Self]) -> bool {
        reasons.contains(&self) || self.is_overload() && reasons.contains(&Self::Overload)
    }
}
