//! Runs a whole lesson, to see that it tells the truth and that its challenges are fair.

use super::{Lesson, Statement, Step};
use crate::lab::{CheckResult, Criterion, Drill, Error, Monitor, Scenario};
use crate::model::Override;

/// What came of running every step of a lesson.
#[derive(Clone, Debug)]
pub struct Audit {
    /// In the order of the steps.
    pub points: Vec<Point>,
}

/// One thing that a lesson relies on.
#[derive(Clone, Debug)]
pub struct Point {
    /// The position of its step.
    pub step: usize,
    /// What should be so.
    pub claim: String,
    /// Whether it is.
    pub holds: bool,
    /// The checks behind it.
    pub evidence: Vec<CheckResult>,
    /// The criteria that failed, if the drill was run.
    pub failed: Vec<Criterion>,
}

impl Lesson {
    /// Judges every fact, and tries every challenge as it starts, with its solution and with what is not enough.
    pub fn audit(&self, seed: u64, monitor: &Monitor) -> Result<Audit, Error> {
        let mut points = Vec::new();
        for (position, step) in self.steps.iter().enumerate() {
            let mut scenario = step.scenario.clone();
            scenario.settings.seed = seed;
            Examiner { position, step, scenario, monitor }.examine(&mut points)?;
        }
        Ok(Audit { points })
    }
}

struct Examiner<'a> {
    position: usize,
    step: &'a Step,
    scenario: Scenario,
    monitor: &'a Monitor,
}

impl Examiner<'_> {
    fn examine(&self, points: &mut Vec<Point>) -> Result<(), Error> {
        if !self.step.facts.is_empty() {
            let results = self.scenario.compile()?.run(self.monitor)?.checks();
            let point = |fact: &Statement| self.point(fact.says.clone(), std::slice::from_ref(fact), &results);
            points.extend(self.step.facts.iter().map(point));
        }
        if self.step.is_challenge() {
            points.push(self.attempt("It starts unsolved.".into(), &[], false)?);
            points.push(self.attempt("The solution meets the goal.".into(), &self.step.solution, true)?);
        }
        for changes in &self.step.not_enough {
            let paths: Vec<_> = changes.iter().map(ToString::to_string).collect();
            points.push(self.attempt(format!("Not enough: {}.", paths.join(", ")), changes, false)?);
        }
        Ok(())
    }

    fn attempt(&self, claim: String, changes: &[Override], should_solve: bool) -> Result<Point, Error> {
        let scenario = self.scenario.with(changes)?;
        let results = if self.step.goal.is_empty() { vec![] } else { scenario.compile()?.run(self.monitor)?.checks() };
        let failed = if self.step.drill { Drill::default().answer(&scenario, self.monitor)?.failed() } else { vec![] };
        let point = self.point(claim, &self.step.goal, &results);
        Ok(Point { holds: (point.holds && failed.is_empty()) == should_solve, failed, ..point })
    }

    fn point(&self, claim: String, statements: &[Statement], results: &[CheckResult]) -> Point {
        let found: Vec<_> = statements.iter().map(|statement| statement.evidence(results)).collect();
        let holds = found.iter().all(|result| result.is_some_and(|result| result.passed));
        let evidence = found.into_iter().flatten().cloned().collect();
        Point { step: self.position, claim, holds, evidence, failed: Vec::new() }
    }
}
