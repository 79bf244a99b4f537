//! What the drill asks of a system, and the bar for each.

use serde::Serialize;

/// One line of the scorecard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// Work that cannot be served is told so at once, and nothing waits without bound.
    RejectsQuickly,
    /// The work of the highest priority goes on, and nothing is refused while there is room.
    KeepsProtectedWork,
    /// Retries add little to the load.
    StopsAmplification,
    /// Permits and workers come back when their work ends or is cancelled.
    ReleasesPermits,
    /// The backlog clears, with no wave of attempts after the fault.
    DrainsSmoothly,
    /// It needs nobody's help to come back.
    Recovers,
}

impl Criterion {
    /// Every criterion, in order.
    pub const ALL: [Self; 6] = [
        Self::RejectsQuickly,
        Self::KeepsProtectedWork,
        Self::StopsAmplification,
        Self::ReleasesPermits,
        Self::DrainsSmoothly,
        Self::Recovers,
    ];

    /// What a system that passes does.
    pub fn name(self) -> &'static str {
        let names = [
            "rejects quickly",
            "keeps protected work",
            "stops retry amplification",
            "releases permits",
            "drains without a second spike",
            "recovers by itself",
        ];
        names[self as usize]
    }
}

/// Something that a test measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    /// The mean seconds that failed tasks took to fail.
    TimeToFail,
    /// The p99 latency of the protected tasks that succeeded, in seconds.
    LatencyUnderLoad,
    /// The goodput of protected clients, as a share of the same without the fault.
    GoodputKept,
    /// The share of tasks that succeed under a steady load.
    SteadySuccess,
    /// How many times its capacity the model is known to carry with its own limits off.
    RefusedEarly,
    /// Attempts per call or per task, as a multiple of the usual.
    Amplification,
    /// Permits never returned, and work that waits for ever.
    PermitsLost,
    /// The share of requests still in flight just after their tasks were cancelled.
    LeftRunning,
    /// The highest new wave of attempts after the fault, as a multiple of the steady run's busiest moment.
    SecondSpike,
    /// The share of replications that are not back to normal at the end.
    NotDrained,
    /// The share of replications that are stuck at the end.
    Stuck,
}

impl Reading {
    /// The line of the scorecard that it counts towards.
    pub fn criterion(self) -> Criterion {
        match self {
            Self::TimeToFail | Self::LatencyUnderLoad => Criterion::RejectsQuickly,
            Self::GoodputKept | Self::SteadySuccess | Self::RefusedEarly => Criterion::KeepsProtectedWork,
            Self::Amplification => Criterion::StopsAmplification,
            Self::PermitsLost | Self::LeftRunning => Criterion::ReleasesPermits,
            Self::SecondSpike | Self::NotDrained => Criterion::DrainsSmoothly,
            Self::Stuck => Criterion::Recovers,
        }
    }
}

/// A reading against its bar.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Grade {
    /// What was measured.
    pub reading: Reading,
    /// Its value, over all replications.
    pub value: f64,
    /// The least that passes for goodput and successes, and the most for the rest.
    pub bar: f64,
}

impl Grade {
    /// Whether the value is on the right side of the bar.
    pub fn passed(&self) -> bool {
        match self.reading {
            Reading::GoodputKept | Reading::SteadySuccess => self.value >= self.bar,
            _ => self.value <= self.bar,
        }
    }
}
