//! Time lost to arithmetic that is slower than the rest.

use super::about;
use super::ledger::{Diagnosis, Ledger};
use super::suspects::{Site, Suspects};
use crate::base::Stall::{ArithmeticBusy, Dependency};
use crate::report::gain::Remedy;
use fermisim_isa::machine::{Class, Opcode};
use fermisim_warp::WARP_SIZE;
use std::collections::BTreeMap;

/// Routines of fewer steps, such as a square root's two, are no surprise.
const LEAST_STEPS: f64 = 3.0;

fn issued_as(class: Class) -> impl Fn(Site<'_>) -> f64 {
    move |site| if site.op.opcode.class() == class { site.issued() } else { 0.0 }
}

pub fn blame_doubles(ledger: &mut Ledger<'_>) {
    let (device, suspects) = (ledger.device, ledger.suspects(issued_as(Class::Double)));
    let longer = WARP_SIZE as f64 / f64::from(device.double_lanes)
        - WARP_SIZE as f64 / f64::from(device.sp_lanes);
    let slots = ledger
        .draw(ledger.slots_in(suspects.weight() * longer.max(0.0)), &[ArithmeticBusy, Dependency]);
    let ratio = about(f64::from(device.sp_lanes) / f64::from(device.double_lanes));
    let diagnosis = Diagnosis {
        kind: "double_precision",
        text: format!("double precision runs at 1/{ratio} of the single rate"),
        advice: "If floats are exact enough, use them, and write constants as `0.5f`.".into(),
        remedy: Remedy::Floats,
    };
    ledger.blame(slots, &suspects, diagnosis);
}

pub fn blame_routines(ledger: &mut Ledger<'_>) {
    let is_step = |site: Site<'_>| matches!(site.op.opcode, Opcode::Step(class) if !matches!(class, Class::Control | Class::Double));
    let cost = |site: Site<'_>| site.issued() + site.stalled(&[ArithmeticBusy, Dependency]);
    let mut suspects = ledger.suspects(|site| if is_step(site) { cost(site) } else { 0.0 });
    let mut steps = BTreeMap::<u32, f64>::new();
    suspects
        .0
        .iter()
        .for_each(|(site, _)| *steps.entry(site.op.origin.instance).or_default() += 1.0);
    suspects.0.retain(|(site, _)| steps[&site.op.origin.instance] >= LEAST_STEPS);
    let issued = suspects.sum(|tally| tally.issued.warps);
    let slots = issued + ledger.draw(suspects.weight() - issued, &[ArithmeticBusy, Dependency]);
    let kernel = &ledger.profile.kernel;
    let origin = |line: &Suspects<'_>| line.worst().map(|site| site.op.origin).unwrap_or_default();
    let mnemonic = |line: &Suspects<'_>| {
        let text = kernel.ptx_text(origin(line).position.line);
        text.split(' ').find(|word| !word.starts_with('@')).unwrap_or_default().to_owned()
    };
    let advice = |line: &Suspects<'_>| cheaper_than(&mnemonic(line)).to_owned();
    ledger.blame_by_symptom(slots, &suspects, advice, |lines| Diagnosis {
        kind: "slow_operation",
        text: format!(
            "`{}` takes {} instructions",
            mnemonic(lines),
            steps[&origin(lines).instance] + 1.0
        ),
        advice: advice(lines),
        remedy: Remedy::CheapOperation,
    });
}

fn cheaper_than(mnemonic: &str) -> &'static str {
    let is_float = mnemonic.contains(".f");
    match mnemonic.split('.').next().unwrap_or_default() {
        "mul" | "mad" if !is_float => "Use `__mul24` where 24 bits are enough.",
        "div" | "rem" if !is_float => {
            "Divide by a power of two, with a shift or a mask, or move the division out of the loop."
        }
        _ if mnemonic.contains(".approx") => {
            "If denormals do not matter, compile with `--use_fast_math`."
        }
        "div" => "Multiply by a reciprocal that is worked out once.",
        _ if mnemonic.contains(".f32") => {
            "If the last bits do not matter, compile with `--use_fast_math`."
        }
        _ => "Work it out once, outside the loop, or look it up in a table.",
    }
}

pub fn blame_special_functions(ledger: &mut Ledger<'_>) {
    let device = ledger.device;
    let suspects = ledger.suspects(issued_as(Class::Transcendental));
    let stalled = suspects.0.iter().map(|(site, _)| site.stalled(&[ArithmeticBusy])).sum();
    let slots = ledger.draw(stalled, &[ArithmeticBusy]);
    let ratio = about(f64::from(device.sp_lanes) / f64::from(device.sfu_lanes));
    let diagnosis = Diagnosis {
        kind: "special_functions",
        text: format!("special functions run at 1/{ratio} of the usual rate"),
        advice: "Reuse their results, so that you compute half as many.".into(),
        remedy: Remedy::ScaleRoutines(0.5),
    };
    ledger.blame_if_large(slots, &suspects, diagnosis);
}
