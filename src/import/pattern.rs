//! The pattern that many requests' calls have in common: sequence, loops, fan-outs and choices.

use super::numbers::mean;
use super::requests::length;
use super::stages::{self, Call, Key, Stage};
use std::collections::{BTreeMap, BTreeSet};

/// With more arms or more nesting than this, the order of calls is given up and only their numbers are kept.
const ARMS_MAX: usize = 6;
const DEPTH_MAX: usize = 5;

/// A step, with everything that was observed of it.
#[derive(Debug)]
pub enum Pattern<'a> {
    /// Calls to one operation.
    Call(Vec<Call<'a>>),
    /// Pauses, in nanoseconds.
    Wait(Vec<f64>),
    /// The turns of each loop, and its steps.
    Repeat(Vec<usize>, Vec<Self>),
    /// The width of each fan-out, any bound on the branches at once, and their steps.
    Fanout(Vec<usize>, Option<usize>, Vec<Self>),
    /// Branches that differ.
    Branches(Vec<Vec<Self>>),
    /// Arms, each with how often it was taken.
    Choose(Vec<(usize, Vec<Self>)>),
}

type Sequence<'s, 'a> = &'s [Stage<'a>];

/// The steps that could have produced all these sequences.
pub fn find<'a>(mut sequences: Vec<Vec<Stage<'a>>>, depth: usize) -> Vec<Pattern<'a>> {
    // Parallel calls to an ever-changing set of tools are one step with a choice inside, not a step for each set.
    let mixes: BTreeSet<&Key> =
        sequences.iter().flatten().map(|stage| &stage.key).filter(|key| key.len() > 1).collect();
    if mixes.len() > 2
        && mixes.iter().map(|key| key.len()).sum::<usize>()
            > mixes.iter().copied().flatten().collect::<BTreeSet<_>>().len()
    {
        let all: Key = mixes.into_iter().flatten().copied().collect();
        sequences
            .iter_mut()
            .flatten()
            .filter(|stage| stage.key.is_subset(&all))
            .for_each(|stage| stage.key.clone_from(&all));
    }
    merge(sequences.iter().map(Vec::as_slice).collect(), depth)
}

fn merge<'a>(mut sequences: Vec<Sequence<'_, 'a>>, depth: usize) -> Vec<Pattern<'a>> {
    let mut steps = Vec::new();
    while sequences.iter().any(|sequence| !sequence.is_empty()) {
        let Some(key) = common_key(&sequences) else {
            steps.extend(choice(sequences, depth));
            break;
        };
        let before = take(&mut sequences, |sequence| sequence.iter().take_while(|stage| stage.key != *key).count());
        steps.extend(merge(before, depth));
        if sequences.iter().any(|sequence| turns(sequence).nth(1).is_some()) {
            steps.extend(take_loop(&mut sequences, depth));
        } else {
            steps.extend(run(&take(&mut sequences, run_length), depth));
        }
    }
    steps
}

/// Cuts the front off each sequence.
fn take<'s, 'a>(sequences: &mut [Sequence<'s, 'a>], count: impl Fn(Sequence) -> usize) -> Vec<Sequence<'s, 'a>> {
    let cut = |sequence: &mut Sequence<'s, 'a>| sequence.split_off(..count(sequence)).unwrap_or_default();
    sequences.iter_mut().map(cut).collect()
}

fn keys<'s>(sequences: &[Sequence<'s, '_>]) -> BTreeSet<&'s Key> {
    sequences.iter().copied().flatten().map(|stage| &stage.key).collect()
}

/// The first kind of stage that every sequence has.
fn common_key<'s>(sequences: &[Sequence<'s, '_>]) -> Option<&'s Key> {
    let is_common = |key: &&Key| sequences.iter().all(|sequence| sequence.iter().any(|stage| stage.key == **key));
    let mut seen = BTreeSet::new();
    sequences[0].iter().map(|stage| &stage.key).filter(|&key| seen.insert(key)).find(is_common)
}

fn run_length(sequence: Sequence) -> usize {
    sequence.iter().take_while(|stage| stage.key == sequence[0].key).count()
}

/// Cuts a sequence wherever it comes back to its first kind of stage.
fn turns<'s, 'a>(sequence: Sequence<'s, 'a>) -> impl Iterator<Item = Sequence<'s, 'a>> {
    sequence.chunk_by(move |last, next| next.key != sequence[0].key || last.key == next.key)
}

/// An agent's last turn has no tool, and is followed by other work. Such a turn is left in the sequences.
fn take_loop<'a>(sequences: &mut [Sequence<'_, 'a>], depth: usize) -> Vec<Pattern<'a>> {
    let (mut earlier, mut last) = (Vec::new(), Vec::new());
    for sequence in sequences.iter() {
        earlier.extend(turns(sequence));
        last.extend(earlier.pop());
    }
    let body = keys(&earlier);
    let in_body = |turn: Sequence| turn.iter().take_while(|stage| body.contains(&stage.key)).count();
    let last_is_whole = last.iter().all(|turn| in_body(turn) > run_length(turn));
    let loops = take(sequences, |sequence| {
        let last = turns(sequence).last().unwrap_or_default();
        sequence.len() - last.len() + if last_is_whole { in_body(last) } else { 0 }
    });
    let counts = loops.iter().map(|sequence| turns(sequence).count()).collect();
    repeat(counts, merge(loops.into_iter().flat_map(turns).collect(), depth + 1))
}

fn repeat(counts: Vec<usize>, work: Vec<Pattern>) -> Vec<Pattern> {
    let taken: Vec<_> = counts.iter().copied().filter(|&count| count > 0).collect();
    let skipped = counts.len() - taken.len();
    let is_loop = taken.iter().any(|&count| count > 1);
    // A loop that seldom runs gets a choice of its own, since a short list of counts would round it away.
    if is_loop && skipped <= taken.len() {
        return vec![Pattern::Repeat(counts, work)];
    }
    let work = if is_loop { vec![Pattern::Repeat(taken, work)] } else { work };
    if skipped == 0 { work } else { vec![Pattern::Choose(vec![(counts.len() - skipped, work), (skipped, Vec::new())])] }
}

/// Sequences with no stage in common.
fn choice<'a>(sequences: Vec<Sequence<'_, 'a>>, depth: usize) -> Vec<Pattern<'a>> {
    let mut arms: BTreeMap<Option<&Key>, Vec<Sequence>> = BTreeMap::new();
    sequences
        .iter()
        .for_each(|sequence| arms.entry(sequence.first().map(|stage| &stage.key)).or_default().push(sequence));
    let orders: BTreeSet<Vec<&Key>> = sequences
        .iter()
        .map(|sequence| sequence.chunk_by(|last, next| last.key == next.key).map(|run| &run[0].key).collect())
        .collect();
    // One arm for each first call repeats no step if the arms have none in common.
    let repeated = arms.values().map(|arm| keys(arm).len()).sum::<usize>() > keys(&sequences).len();
    if depth < DEPTH_MAX && (!repeated || orders.len() <= ARMS_MAX) {
        let mut arms: Vec<_> = arms.into_values().map(|arm| (arm.len(), merge(arm, depth + 1))).collect();
        arms.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
        return vec![Pattern::Choose(arms)];
    }
    // The total is drawn first, and then what each is: drawing a number for each kind would lose the long tasks.
    let mut kinds: BTreeMap<&Key, Vec<&Stage>> = BTreeMap::new();
    sequences.iter().copied().flatten().for_each(|stage| kinds.entry(&stage.key).or_default().push(stage));
    let mut arms: Vec<_> = kinds.into_values().map(|stages| (stages.len(), stage(&stages, depth))).collect();
    let work = if arms.len() == 1 { arms.remove(0).1 } else { vec![Pattern::Choose(arms)] };
    repeat(sequences.iter().map(|sequence| sequence.len()).collect(), work)
}

/// Runs of stages that are all alike.
fn run<'a>(runs: &[Sequence<'_, 'a>], depth: usize) -> Vec<Pattern<'a>> {
    let stages: Vec<_> = runs.iter().copied().flatten().collect();
    repeat(runs.iter().map(|run| run.len()).collect(), stage(&stages, depth))
}

fn stage<'a>(stages: &[&Stage<'a>], depth: usize) -> Vec<Pattern<'a>> {
    // A plain fan-out starts each call as soon as it may, so it would be too quick for branches that pause.
    let idle = stages.iter().map(|stage| mean(stage.branches().iter().map(|branch| stage.idle(branch))));
    if stages[0].key.len() > 1 || mean(idle) > 0.1 * usual_length(stages) {
        return mixed_stage(stages, depth);
    }
    let work = vec![Pattern::Call(stages.iter().flat_map(|stage| stage.calls.clone()).collect())];
    let widths: Vec<_> = stages.iter().map(|stage| stage.calls.len()).collect();
    let peak = stages.iter().map(|stage| stage.peak()).max();
    match widths.iter().max() {
        Some(1) | None => work,
        Some(&widest) => vec![Pattern::Fanout(widths, peak.filter(|&peak| peak < widest), work)],
    }
}

fn usual_length(stages: &[&Stage]) -> f64 {
    mean(stages.iter().map(|stage| length(&stage.time()) as f64))
}

/// A branch's calls, and how long it was idle before and between them.
type Branch<'a> = (Vec<Call<'a>>, f64);

fn mixed_stage<'a>(stages: &[&Stage<'a>], depth: usize) -> Vec<Pattern<'a>> {
    let mut kinds: BTreeMap<Key, (Vec<usize>, Vec<Branch>)> = BTreeMap::new();
    let mut widths = vec![0; stages.len()];
    for (at, stage) in stages.iter().enumerate() {
        for calls in stage.branches() {
            let idle = stage.idle(&calls);
            let key = calls.iter().map(|call| call.last().target).collect();
            let kind = kinds.entry(key).or_insert_with(|| (vec![0; stages.len()], Vec::new()));
            kind.0[at] += 1;
            kind.1.push((calls, idle));
            widths[at] += 1;
        }
    }
    let usual = usual_length(stages);
    let fan_out = |widths: Vec<usize>, branches: Vec<Branch<'a>>| {
        let (calls, idle): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
        let wait = (mean(idle.iter().copied()) > 0.02 * usual).then_some(Pattern::Wait(idle));
        let work = wait.into_iter().chain(find(calls.into_iter().map(stages::stages).collect(), depth + 1)).collect();
        if widths.iter().all(|&width| width == 1) { work } else { vec![Pattern::Fanout(widths, None, work)] }
    };
    if kinds.len() > 1 && kinds.values().all(|(widths, _)| !widths.contains(&0)) {
        return vec![Pattern::Branches(
            kinds.into_values().map(|(widths, branches)| fan_out(widths, branches)).collect(),
        )];
    }
    fan_out(widths, kinds.into_values().flat_map(|(_, branches)| branches).collect())
}
