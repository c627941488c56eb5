//! Keeps the line information that is about the user's files, so that the PTX does not depend on
//! where the compiler and the cache are.

use super::operands;
use std::collections::BTreeSet;

pub fn keep_users(ptx: &str, is_users: impl Fn(&str) -> bool) -> String {
    let is_foreign = |line: &&str| line.split('"').skip(1).step_by(2).any(|path| !is_users(path));
    let foreign: BTreeSet<&str> =
        ptx.lines().filter(is_foreign).filter_map(|line| operands(line, ".file")?.next()).collect();
    let mut kept = String::new();
    // The `.loc` that is in force, with its file.
    let mut current: Option<(&str, &str)> = None;
    let mut lines = ptx.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(mut words) = operands(line, ".loc") {
            let file = words.next().filter(|file| !foreign.contains(file));
            let place = file.filter(|_| words.next() != Some("0")).map(|file| (line, file));
            match (std::mem::replace(&mut current, place), place) {
                (_, Some(_)) => kept.extend([line, "\n"]),
                // Line 0 stands for none.
                (Some((_, file)), None) => kept += &format!("\t.loc\t{file} 0 0\n"),
                (None, None) => {}
            }
        } else if let Some(mut words) = operands(line, ".file") {
            if words.next().is_some_and(|file| !foreign.contains(file)) {
                kept.extend([&line.replacen("\"./", "\"", 1).replacen("\".\" ", "", 1), "\n"]);
            }
        } else {
            kept.extend([line, "\n"]);
            // A block says what its line is, even if the one before it in the text has the same.
            let has_own = lines.peek().is_some_and(|next| operands(next, ".loc").is_some());
            if let Some((place, _)) = current.filter(|_| line.ends_with(':') && !has_own) {
                kept.extend([place, "\n"]);
            }
        }
    }
    kept
}
