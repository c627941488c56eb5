//! Findings as sentences.

use super::plain;
use crate::Finding;
use fermisim_sim::driver::History;
use fermisim_sim::probe::Profile;
use std::path::Path;

const SHOWN: usize = 4;
const OTHER_LINES_SHOWN: usize = 3;

/// As in `banks.cu line 14 (and 16, 17)`.
pub fn place(Finding { file, line, other_lines, .. }: &Finding) -> Option<String> {
    let (file, line) = file.as_ref().zip(*line)?;
    let name = Path::new(file).file_name().map_or(file.into(), |name| name.to_string_lossy());
    let shown: Vec<_> = other_lines.iter().take(OTHER_LINES_SHOWN).map(u32::to_string).collect();
    let others = match other_lines.len() {
        0 => String::new(),
        1..=OTHER_LINES_SHOWN => format!(" (and {})", shown.join(", ")),
        _ => format!(" (and {}, …)", shown.join(", ")),
    };
    Some(format!("{name} line {line}{others}"))
}

pub fn sentence(finding: &Finding) -> String {
    place(finding).map_or(String::new(), |place| place + ": ") + &finding.text
}

/// The top findings, leaving out those that are small beside the first.
pub fn text(report: &History, profiles: &[Profile]) -> String {
    let Some(first) = report.findings.first() else {
        let is_timed = profiles.iter().any(|profile| profile.cycles > 0);
        let none = "\nFindings  none: no fix that fermisim knows would save much time\n";
        return if is_timed && !report.partial { none.into() } else { String::new() };
    };
    let is_only_kernel =
        profiles.iter().all(|each| each.kernel.name() == profiles[0].kernel.name());
    let mut text = String::from("\nFindings, by the time that a fix would save\n");
    let is_large = |finding: &&Finding| finding.saved_cycles >= first.saved_cycles / 10;
    for (rank, finding) in (1..).zip(report.findings.iter().take_while(is_large).take(SHOWN)) {
        let kernel = finding.kernel.as_ref().filter(|_| !is_only_kernel);
        let kernel = kernel.map_or(String::new(), |name| format!("in {name}, "));
        let whole = if finding.kernel.is_some() { "kernel's" } else { "run's" };
        text += &format!(
            "  {rank}. {}\n     Fixing it would save about {:.0}% of the {whole} time.\n     {}\n",
            plain(&(kernel + &sentence(finding))),
            100.0 * finding.gain,
            finding.advice
        );
    }
    text
}
