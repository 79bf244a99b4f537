//! Holds the results against the step's facts and goal.

use super::Course;
use crate::app::errand::{Errand, News};
use crate::app::{Desk, Session, jobs::Job, shell::Bench};
use crate::lab::Question;
use crate::report::{Block, Tone};

/// The drill of the model as it stands, or of how it last stood.
#[derive(Default)]
pub struct Drilling {
    job: Option<Job<News>>,
    revision: u64,
    /// What was found of each criterion.
    pub lines: Vec<(Tone, String)>,
    passed: bool,
}

impl Drilling {
    /// Whether the lines are about the model as it stands.
    pub fn is_current(&self, session: &Session) -> bool {
        self.revision == session.revision() && self.job.is_none()
    }

    fn update(&mut self, desk: &Desk, Bench { session, live, .. }: &Bench) {
        if self.revision != session.revision() {
            // The curves matter more while a knob is moving.
            let errand = Errand::Answer(Question::Drill(Default::default()));
            self.job = live.settled(session).map(|_| desk.jobs.errand(errand, session.scenario()));
            (self.revision, self.passed) = (if self.job.is_some() { session.revision() } else { 0 }, false);
        }
        match crate::app::jobs::finish(&mut self.job) {
            Some(News::Answered(digest)) => {
                let blocks = digest.findings.blocks;
                self.passed = blocks.iter().any(|block| matches!(block, Block::Lead(Tone::Good, _)));
                let line = |block| if let Block::Note(tone, text) = block { Some((tone, text)) } else { None };
                self.lines = blocks.into_iter().filter_map(line).collect();
            }
            Some(News::Failed(cause)) => self.lines = vec![(Tone::Bad, cause)],
            _ => {}
        }
    }
}

impl Course {
    /// Takes in the results, and says whether any work is left.
    pub fn receive(&mut self, desk: &Desk, bench: &mut Bench) -> bool {
        if self.step().drill {
            self.drill.update(desk, bench);
        }
        let is_met = self.is_met(bench);
        let progress = &mut self.progress[self.position];
        progress.is_solved |= is_met;
        if let Some(start) = bench.live.settled(&bench.session).filter(|_| bench.session.changes().is_empty()) {
            progress.facts = start.checks().to_vec();
            self.start.get_or_insert_with(|| start.clone());
        }
        if !bench.session.changes().is_empty() {
            self.start.take().into_iter().for_each(|start| bench.explore.compare_with_start(start));
        }
        let linked = self.linked.take_if(|_| !bench.live.is_running());
        let is_restored = linked.is_some_and(|linked| bench.session.take_after(&linked).is_ok());
        self.drill.job.is_some() || is_restored
    }

    /// Whether only the step's own controls were used.
    pub(super) fn is_fair(&self, session: &Session) -> bool {
        session.changes().iter().all(|change| self.step().allows(change))
    }

    /// Whether the goal is met by the model as it stands.
    pub(super) fn is_met(&self, Bench { session, live, .. }: &Bench) -> bool {
        let (step, Some(results)) = (self.step(), live.settled(session)) else { return false };
        step.is_challenge()
            && self.is_fair(session)
            && step.goal.iter().all(|goal| goal.evidence(results.checks()).is_some_and(|check| check.passed))
            && (!step.drill || self.drill.is_current(session) && self.drill.passed)
    }
}
