//! Puts the back end's comments on variables back in the order that they had in the IR.
//!
//! It moves a run of them with the instruction that follows, so a later value could show too soon.

use std::collections::HashMap;

/// The variable that starts each run. Its value is the run's block in the IR, then its index there.
pub const ORDER: &str = "order";

/// The variable that a comment is about, and what it says.
pub fn comment(line: &str) -> Option<(&str, &str)> {
    let (name, text) = line.trim().strip_prefix("//DEBUG_VALUE: ")?.split_once(" <- ")?;
    Some((name.rsplit(':').next()?, text))
}

fn place(line: &str) -> Option<(u64, u64)> {
    let number: u64 = comment(line).filter(|(name, _)| *name == ORDER)?.1.parse().ok()?;
    Some((number >> 32, number & u64::from(u32::MAX)))
}

fn starts_block(line: &str) -> bool {
    line.starts_with("// %bb.") || line.trim_start_matches(['$', 'L', '_']).starts_with("BB")
}

/// The lines of `body`, each with the instructions that it has been put off past.
pub fn restore<'a>(body: &'a [&'a str]) -> Vec<(&'a str, &'a [&'a str])> {
    let mut restored = Vec::new();
    for block in body.chunk_by(|_, next| !starts_block(next)) {
        // Where each line is to go: after which other, and in what order there.
        let mut goals: Vec<(usize, u64)> = (0..block.len()).map(|line| (line, 0)).collect();
        let mut runs: Vec<_> =
            (0..block.len()).filter_map(|at| Some((place(block[at])?, at))).collect();
        runs.sort_unstable();
        let mut latest = HashMap::<u64, usize>::new();
        for ((in_ir, index), start) in runs {
            let rest = (start + 1..block.len()).take_while(|&at| {
                let line = block[at].trim_start();
                // The comments may have labels and `.loc`s between them.
                place(line).is_none()
                    && (comment(line).is_some() || line.starts_with(".loc") || line.ends_with(':'))
            });
            let own: Vec<usize> = rest.filter(|&at| comment(block[at]).is_some()).collect();
            let end = latest.entry(in_ir).or_default();
            if *end > start {
                own.iter().for_each(|&at| goals[at] = (*end, index));
            }
            *end = (*end).max(own.last().copied().unwrap_or(start));
        }
        let mut lines = Vec::from_iter(0..block.len());
        lines.sort_by_key(|&at| goals[at]);
        restored.extend(lines.into_iter().map(|at| (block[at], &block[at..goals[at].0])));
    }
    restored
}

/// Whether a line of PTX gives `register` a value.
pub fn writes(line: &str, register: &str) -> bool {
    let results = line.split_once(if line.contains('{') { '}' } else { ',' }).unwrap_or_default().0;
    comment(line).is_none() && results.split(['\t', ' ', '{', ',']).any(|word| word == register)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_came_too_soon_waits_for_the_earlier_ones_of_its_block() {
        let [late, early, other] =
            [7, 3, (1_u64 << 32) + 1].map(|at| format!("//DEBUG_VALUE: f:order <- {at}"));
        let (one, two) = ("//DEBUG_VALUE: f:0 <- 1", "//DEBUG_VALUE: f:0 <- 2");
        let body = [&late, two, "mov.u32 %r1, 5;", &early, one, "bar.sync 0;", &other, one, "ret;"];
        let restored = restore(&body);
        let lines: Vec<&str> =
            restored.iter().map(|found| found.0).filter(|line| place(line).is_none()).collect();
        assert_eq!(lines, [body[2], one, two, body[5], one, body[8]]);
        let (_, passed) = restored.iter().find(|found| found.0 == two).unwrap();
        assert!(passed.iter().any(|line| writes(line, "%r1")));
        assert!(!passed.iter().any(|line| writes(line, "%r")));
    }
}
