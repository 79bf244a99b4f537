//! Model calls: their tokens, the time they take and what they cost.

use super::{Engine, Next, details::Payload, frame::FrameId, work::Clock};
use crate::kernel::{Nanos, round_nanos};
use crate::metrics::{Meter, SIZE_SCALE, SUM_SCALE};
use crate::model::{
    Llm, Prices,
    metric::{Sample, Sum},
};
use crate::sim::plan::{Measure, Program};

/// A size is cut off here, so that the sizes of all the requests in flight can be added up.
const SIZE_MAX: f64 = 1e12;

const TOKENS_PER_PRICE: f64 = 1e6;

impl Payload {
    pub fn input_cost(&self, prices: &Prices) -> f64 {
        let cached_price = prices.cached.unwrap_or(prices.input).0;
        (f64::from(self.input - self.cached) * prices.input.0 + f64::from(self.cached) * cached_price)
            / TOKENS_PER_PRICE
    }
}

pub fn output_cost(tokens: f64, prices: &Prices) -> f64 {
    tokens * prices.output.0 / TOKENS_PER_PRICE
}

/// The nanoseconds per output token with this many requests running.
pub fn token_time(llm: &Llm, running: u32) -> f64 {
    llm.per_output_token.0 as f64 + llm.per_batch.0 as f64 * f64::from(running)
}

impl<const DETAILED: bool> Engine<DETAILED> {
    pub(super) fn measure(&mut self, id: FrameId, measure: &Measure) -> Next {
        let key = self.frames[id].key;
        let details = self.details_mut(id);
        if let Some([input, output]) = &measure.tokens {
            let mut input = input.count(key);
            if measure.has_context {
                details.grown = input;
                input = input.saturating_add(details.inherited.context);
            }
            details.inherited.payload =
                Payload::of_tokens(input, (f64::from(input) * measure.cached + 0.5) as u32, output.count(key));
        }
        if let Some(size) = &measure.size {
            details.inherited.payload.size = (size.amount(key).min(SIZE_MAX) * SIZE_SCALE).round() as u64;
        }
        self.go_on(id)
    }

    fn llm_of(&self, program: &Program, id: FrameId) -> (usize, Llm) {
        let service = self.service_of(program, self.frames[id].replica);
        (service.scope, service.settings.llm.expect("only a model generates"))
    }

    pub(super) fn prefill(&mut self, program: &Program, id: FrameId) -> Next {
        let ((_, llm), payload) = (self.llm_of(program, id), self.details(id).inherited.payload);
        self.bill(program, id, Sum::InputTokens, payload.input, payload.input_cost(&llm.prices));
        let reading = llm.per_input_token.0 as f64 * f64::from(payload.input - payload.cached);
        self.work(id, round_nanos(llm.prefill.0 as f64 + reading), Clock::Work)
    }

    pub(super) fn decode(&mut self, program: &Program, id: FrameId) -> Next {
        let ((scope, llm), waited) = (self.llm_of(program, id), self.now() - self.frames[id].since);
        self.each_group(self.frames[id].task, |meter| meter.sample(Sample::FirstToken, waited));
        self.meter(scope).sample(Sample::FirstToken, waited);
        let further = self.details(id).inherited.payload.output.saturating_sub(1);
        self.work(id, round_nanos(f64::from(further) * token_time(&llm, 1)), Clock::Decode)
    }

    /// Bills the output tokens written, given the decoding work that was left undone.
    pub(super) fn bill_output(&mut self, program: &Program, id: FrameId, undone: Nanos) {
        let (_, llm) = self.llm_of(program, id);
        let unwritten = if undone == 0 { 0 } else { (undone as f64 / token_time(&llm, 1).max(1.0)).ceil() as u32 };
        let details = self.details_mut(id);
        let written = details.inherited.payload.output.saturating_sub(unwritten);
        (details.generated, details.answer) = (written, written);
        self.bill(program, id, Sum::OutputTokens, written, output_cost(written.into(), &llm.prices));
    }

    fn bill(&mut self, program: &Program, id: FrameId, kind: Sum, tokens: u32, cost: f64) {
        let (task, (scope, _)) = (self.frames[id].task, self.llm_of(program, id));
        self.details_mut(id).tokens += u64::from(tokens);
        let spent = self.task_details_mut(task);
        (spent.tokens, spent.cost) = (spent.tokens + u64::from(tokens), spent.cost + cost);
        let record = |meter: &mut Meter| {
            meter.add(kind, u64::from(tokens) * SUM_SCALE as u64);
            meter.add(Sum::Cost, (cost * SUM_SCALE + 0.5) as u64);
        };
        self.each_group(task, record);
        record(self.meter(scope));
    }
}
