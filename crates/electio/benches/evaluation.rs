//! Times one evaluation of each model's likelihood, gradient and Hessian at its `start` values, on one thread.
//!
//! `cargo bench -p electio --bench evaluation -- MODEL.toml...` prints a line of JSON for each model, and one
//! with the processor's peak rate.

use std::hint::black_box;
use std::time::Instant;

use electio::internals::{Design, Sample};
use electio::{Result, Spec};
use electio_likelihood::{Draws, FixedDraws, Likelihood, Wanted};
use electio_numerics::at_level;
use electio_numerics::lanes::{Level, Load, Simd, WIDTH, is_wide};
use electio_numerics::sequence::Sequence;
use serde_json::json;

const DRAWS: usize = 256;

/// The shortest of several runs, which other work on the machine disturbs least.
fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let run = |_| {
        let began = Instant::now();
        black_box(work());
        began.elapsed().as_secs_f64()
    };
    (0..15).map(run).fold(f64::INFINITY, f64::min)
}

/// Operations a second in independent chains of fused multiply-adds that stay in registers.
#[inline(always)]
fn peak_rate<S: Simd, const CHAINS: usize>(s: S) -> f64 {
    const STEPS: usize = 200_000;
    let time = seconds(|| {
        s.vectorize(
            #[inline(always)]
            || {
                let mut chains = black_box([1.0.get(s); CHAINS]);
                for _ in 0..STEPS {
                    for chain in &mut chains {
                        *chain = chain.mul_add(0.999, 0.001);
                    }
                }
                chains
            },
        )
    });
    (2 * WIDTH * CHAINS * STEPS) as f64 / time
}

#[inline(always)]
fn peak<S: Simd>(s: S) -> f64 {
    if is_wide::<S>() { peak_rate::<S, 6>(s) } else { peak_rate::<S, 3>(s) }
}

fn time_model(path: &str) -> Result<()> {
    let spec = Spec::read(path)?;
    let sample = Sample::new(&spec.data, &spec.read_data(None)?, &Default::default())?;
    let design = Design::new(&*sample.with_means(&spec)?, &sample)?;
    let theta: Vec<f64> =
        design.description.parameters.iter().map(|p| p.fixed.or(p.start).unwrap_or(0.3)).collect();
    let likelihood = Likelihood::new(&design.model, &design.panel);
    let mut draws = Draws::Fixed(FixedDraws { sequence: Sequence::Sobol, count: DRAWS, seed: 1 });
    let [value, hessian] = [Wanted::VALUE, Wanted::HESSIAN]
        .map(|wanted| seconds(|| likelihood.evaluate(&theta, &mut draws, wanted)));
    let task_draws = design.panel.tasks() * if design.model.is_mixed() { DRAWS } else { 1 };
    let nanoseconds = |seconds: f64| 1e9 * seconds / task_draws as f64;
    println!("{}", json!({ "model": path, "value": nanoseconds(value), "hessian": nanoseconds(hessian) }));
    Ok(())
}

fn main() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("one thread can start");
    pool.install(|| {
        std::env::args().skip(1).filter(|word| !word.starts_with("--")).try_for_each(|path| time_model(&path))
    })?;
    println!("{}", json!({ "peak_gflops": at_level!(Level::new(), s => peak(s)) / 1e9 }));
    Ok(())
}
