//! Each distribution against its mean and percentiles.

use super::support::*;

const MEAN: &str = "clients.web.latency.mean";
const P50: &str = "clients.web.latency.p50";
const P90: &str = "clients.web.latency.p90";
const P99: &str = "clients.web.latency.p99";
const MAX: &str = "clients.web.latency.max";

fn draws(work: &str) -> Results {
    constant(10, work).lasting(4000).run()
}

fn times(distribution: &str) -> Results {
    draws(&format!("Wait({distribution})"))
}

fn counts(distribution: &str) -> Results {
    draws(&format!("Repeat(count: {distribution}, work: [Wait(Fixed('1s'))])"))
}

#[test]
fn uniform_counts_include_both_ends_equally() {
    counts("Uniform(min: 1, max: 3)").near(MEAN, 2, 0.01).is(MAX, 3).near("clients.web.latency.p90", 3, 0.01);
    let ends = draws("Repeat(count: Uniform(min: 0, max: 2), work: [Fail(probability: 1)])");
    ends.near("clients.web.success_ratio", 1.0 / 3.0, 0.04);
}

#[test]
fn geometric_counts_start_at_one() {
    counts("Geometric(mean: 1)").is(MEAN, 1).is(MAX, 1);
    // P(count > n) = 0.6ⁿ, which first falls below a half at 2 and below a tenth at 5.
    counts("Geometric(mean: 2.5)").near(MEAN, 2.5, 0.02).near(P50, 2, 0.01).near(P90, 5, 0.01);
}

#[test]
fn poisson_counts_start_at_zero() {
    counts("Poisson(mean: 2)").near(MEAN, 2, 0.02);
    let none = draws("Repeat(count: Poisson(mean: 2), work: [Fail(probability: 1)])");
    none.near("clients.web.success_ratio", (-2f64).exp(), 0.06);
}

#[test]
fn a_log_normal_passes_through_its_median_and_p99() {
    let sigma = 5f64.ln() / 2.326_348;
    let run = times("LogNormal(median: '200ms', p99: '1s')");
    run.near(P50, 0.2, 0.03).near(P99, 1, 0.07).near(MEAN, 0.2 * (sigma * sigma / 2.0).exp(), 0.02);
}

#[test]
fn a_gamma_of_shape_two_is_two_exponentials() {
    // The median and p90 solve (1 + x)e⁻ˣ = 0.5 and 0.1.
    times("Gamma(mean: '2s', shape: 2)").near(MEAN, 2, 0.02).near(P50, 1.678, 0.03).near(P90, 3.890, 0.03);
}

#[test]
fn a_pareto_has_a_power_law_tail() {
    let run = times("Pareto(min: '1s', shape: 3)");
    run.near(MEAN, 1.5, 0.02).near(P50, 2f64.cbrt(), 0.02).near(P99, 100f64.cbrt(), 0.08);
}

#[test]
fn measured_percentiles_come_back() {
    let run = times("Percentiles(p50: '100ms', p90: '300ms', p99: '500ms', max: '600ms')");
    run.near(P50, 0.1, 0.04).near(P90, 0.3, 0.04).near(P99, 0.5, 0.05).within(MAX, 0.5, 0.6);
}

#[test]
fn samples_are_equally_likely() {
    times("Samples(['1s', '1s', '2s', '8s'])").near(MEAN, 3, 0.025).is(MAX, 8);
}

#[test]
fn a_cap_cuts_larger_draws_and_does_not_redraw_them() {
    times("Capped(of: Exp(mean: '1s'), max: '2s')").near(MEAN, 1.0 - (-2f64).exp(), 0.02).is(MAX, 2);
}
