//! Finds the highest value that passes a costly test, supposing that the values which pass form one stretch.

/// The requirements that a value fails, by position. Empty if it passes.
pub(crate) type Failures = Vec<usize>;

/// The values to search among.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub low: f64,
    pub high: f64,
    /// Whether only whole numbers make sense.
    pub whole: bool,
    /// Two values this close, as a share of the larger, need no test between them.
    pub precision: f64,
}

impl Line {
    /// A short number near the middle of two values, if they are far enough apart.
    pub fn between(self, low: f64, high: f64) -> Option<f64> {
        let close = high - low <= (self.precision * high.abs()).max(1e-7 * (self.high - self.low));
        let middle = (low + high) / 2.0;
        let middle = if self.whole { middle.floor() } else { shortened(middle, (high - low) / 8.0) };
        (middle > low && middle < high && (self.whole && high - low < 8.0 || !close)).then_some(middle)
    }

    /// A short number within `slack` of a value, or the nearest whole one.
    pub fn rounded(self, value: f64, slack: f64) -> f64 {
        if self.whole { value.round() } else { shortened(value, slack) }
    }

    /// Values from low to high, each about twice the last. Low loads are cheap to simulate and overloads are not, so
    /// the search climbs.
    fn rungs(self) -> Vec<f64> {
        let floor = if self.low > 0.0 { self.low * 1.4 } else { self.high / 2048.0 };
        let halves = std::iter::successors(Some(self.high / 2.0), |value| Some(value / 2.0));
        let round = |value: f64| self.rounded(value, value / 10.0);
        let mut rungs: Vec<_> = halves.take_while(|&value| value > floor.max(0.0)).map(round).collect();
        rungs.extend([self.low, self.high]);
        rungs.sort_by(f64::total_cmp);
        rungs.dedup();
        rungs
    }

    /// Narrows a passing value and a higher failing one until they are close.
    pub fn narrow<E>(
        self,
        [mut passing, mut failing]: [f64; 2],
        mut passes: impl FnMut(f64) -> Result<bool, E>,
    ) -> Result<[f64; 2], E> {
        while let Some(middle) = self.between(passing, failing) {
            *(if passes(middle)? { &mut passing } else { &mut failing }) = middle;
        }
        Ok([passing, failing])
    }

    /// The highest value found to pass, and the next one up that was seen to fail, if any.
    ///
    /// The test also says whether a failure is beyond doubt. The climb goes on past one that is not, as under a load
    /// so light that one unlucky task spoils a ratio. With nothing passed yet, it ends once the requirement `hopeless`,
    /// which was met lower down, fails twice in a row.
    pub fn bracket<E>(
        self,
        hopeless: usize,
        mut test: impl FnMut(f64) -> Result<(Failures, bool), E>,
    ) -> Result<Option<(f64, Option<f64>)>, E> {
        let mut seen: Vec<(f64, Failures)> = Vec::new();
        for value in self.rungs() {
            let (failures, sure) = test(value)?;
            let past_the_edge = sure && !failures.is_empty() && seen.iter().any(|(_, failures)| failures.is_empty());
            seen.push((value, failures));
            let beyond_hope = seen.iter().rev().take_while(|(_, failures)| failures.contains(&hopeless)).count();
            if past_the_edge || beyond_hope >= 2 && beyond_hope < seen.len() {
                break;
            }
        }
        if let Some(highest) = seen.iter().rposition(|(_, failures)| failures.is_empty()) {
            return Ok(Some((seen[highest].0, seen.get(highest + 1).map(|(value, _)| *value))));
        }
        // Neighbours that fail for different reasons, say too little goodput and too much latency, may have a
        // passing value between them.
        let differ = |a: &Failures, b: &Failures| a.iter().all(|failure| !b.contains(failure));
        let mut gaps: Vec<_> = seen.windows(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        while let Some((low, high)) = gaps.pop() {
            let Some(middle) = self.between(low.0, high.0).filter(|_| differ(&low.1, &high.1)) else { continue };
            let (failures, _) = test(middle)?;
            if failures.is_empty() {
                return Ok(Some((middle, Some(high.0))));
            }
            gaps.extend([(low, (middle, failures.clone())), ((middle, failures), high)]);
        }
        Ok(None)
    }
}

/// The number with the fewest digits that is within `slack` of a value.
pub(crate) fn shortened(value: f64, slack: f64) -> f64 {
    let mut roundings = (0..16).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
    roundings.find(|rounded| (rounded - value).abs() <= slack).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn highest(line: Line, failures: impl Fn(f64) -> Failures) -> (Option<f64>, usize) {
        let tests = std::cell::Cell::new(0);
        let test = |value| Ok::<_, ()>(failures(value)).inspect(|_| tests.set(tests.get() + 1));
        let found = line.bracket(9, |value| test(value).map(|failures| (failures, value > 0.2))).unwrap().map(
            |(passing, failing)| match failing {
                Some(failing) => {
                    line.narrow([passing, failing], |value| Ok::<_, ()>(test(value)?.is_empty())).unwrap()[0]
                }
                None => passing,
            },
        );
        (found, tests.get())
    }

    fn outside(low: f64, high: f64) -> impl Fn(f64) -> Failures {
        move |value| [value < low, value > high].iter().enumerate().filter(|(_, out)| **out).map(|(i, _)| i).collect()
    }

    const WIDE: Line = Line { low: 0.0, high: 1000.0, whole: false, precision: 0.005 };

    #[test]
    fn precision_follows_the_answer_and_not_the_range() {
        for limit in [0.3, 8.0, 333.3, 999.0] {
            let (found, tests) = highest(WIDE, outside(0.0, limit));
            assert!((limit * 0.995..=limit).contains(&found.unwrap()) && tests < 24, "{limit}: {found:?} in {tests}");
        }
    }

    #[test]
    fn a_narrow_stretch_between_two_rungs_is_found() {
        assert!((80.5..=81.0).contains(&highest(WIDE, outside(79.0, 81.0)).0.unwrap()));
    }

    #[test]
    fn a_doubtful_failure_at_a_light_load_does_not_end_the_climb() {
        let unlucky = |value: f64| if (0.1..0.2).contains(&value) { vec![0] } else { outside(0.0, 8.0)(value) };
        assert!(highest(Line { low: 0.01, ..WIDE }, unlucky).0 > Some(7.9));
    }

    #[test]
    fn all_or_nothing_may_pass() {
        assert_eq!(highest(WIDE, outside(0.0, 2000.0)).0, Some(1000.0));
        assert_eq!(highest(WIDE, outside(81.0, 79.0)).0, None);
    }

    #[test]
    fn whole_numbers_come_out_exactly() {
        let line = Line { low: 1.0, high: 100.0, whole: true, precision: 0.005 };
        for limit in 1..=100 {
            assert_eq!(highest(line, outside(0.0, f64::from(limit))).0, Some(f64::from(limit)));
        }
    }
}
