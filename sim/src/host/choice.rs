//! `--kernels`: the launches that are timed.

use crate::base::{Cause, Error, Result};
use crate::kernel::Kernel;
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// Some of a run's launches. It is parsed from a list such as `3,10..12,scan,reduce:2`: the third
/// launch, the tenth to twelfth, all of the kernel `scan`, and the second of `reduce`.
#[derive(Clone, Debug)]
pub struct Launches(Vec<Choice>);

#[derive(Clone, Debug)]
struct Choice {
    text: String,
    kernel: Option<String>,
    /// Counted from 1, among the launches of that kernel, or else among all.
    numbers: RangeInclusive<u64>,
}

fn numbers(text: &str) -> Option<RangeInclusive<u64>> {
    match text.split_once("..") {
        Some((first, "")) => Some(first.parse().ok()?..=u64::MAX),
        Some((first, last)) => Some(first.parse().ok()?..=last.parse().ok()?),
        None => text.parse().ok().map(|number| number..=number),
    }
}

fn choice(text: &str) -> Result<Choice> {
    let text = text.trim();
    let numbered = text.rsplit_once(':').and_then(|(name, rest)| Some((name, numbers(rest)?)));
    let (kernel, numbers) = match (numbers(text), numbered) {
        (Some(numbers), _) => (None, numbers),
        (_, Some((name, numbers))) => (Some(name), numbers),
        _ => (Some(text), 1..=u64::MAX),
    };
    let is_name = |name: &str| !name.is_empty() && !name.starts_with(|c: char| c.is_ascii_digit());
    if numbers.is_empty() || numbers.contains(&0) || !kernel.is_none_or(is_name) {
        let help = "write a kernel's name, `3`, `10..12` or `name:2`; launches are counted from 1";
        return Err(Error::input(format!("`{text}` names no launch")).hint(help));
    }
    Ok(Choice { text: text.into(), kernel: kernel.map(String::from), numbers })
}

impl FromStr for Launches {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A template's arguments have commas too.
        let mut depth = 0;
        let parts = text.split(|c| {
            depth += i32::from(matches!(c, '<' | '(')) - i32::from(matches!(c, '>' | ')'));
            c == ',' && depth == 0
        });
        parts.map(choice).collect::<Result<_>>().map(Self)
    }
}

/// A kernel's name in the PTX and in the source, the latter also without template arguments and scopes.
fn names_of(kernel: &Kernel) -> [String; 4] {
    let shown = kernel.display_name();
    let plain = shown.split('<').next().unwrap_or_default();
    [kernel.name(), &shown, plain, plain.rsplit("::").next().unwrap_or_default()].map(String::from)
}

/// Follows a run's launches, and says which are chosen.
pub struct Chooser {
    /// Each with the launches that it has counted.
    choices: Vec<(Choice, u64)>,
    /// By a kernel's name in the PTX.
    names: FxHashMap<String, [String; 4]>,
}

impl Chooser {
    pub fn new(launches: &Launches) -> Self {
        let choices = launches.0.iter().map(|choice| (choice.clone(), 0)).collect();
        Self { choices, names: FxHashMap::default() }
    }

    pub fn takes(&mut self, kernel: &Kernel) -> bool {
        let names = self.names.entry(kernel.name().into()).or_insert_with(|| names_of(kernel));
        let mut is_taken = false;
        for (choice, seen) in &mut self.choices {
            if choice.kernel.as_ref().is_none_or(|name| names.contains(name)) {
                *seen += 1;
                is_taken |= choice.numbers.contains(seen);
            }
        }
        is_taken
    }

    /// A warning for each part of the list that no launch has matched.
    pub fn misses(&self) -> Vec<Error> {
        let warn = |(choice, seen): &(Choice, u64)| {
            let mut known: Vec<&String> = self.names.values().map(|names| &names[2]).collect();
            known.sort();
            let help = match &choice.kernel {
                Some(name) if *seen == 0 => fermisim_isa::did_you_mean(name, known),
                _ => Some(format!("there were {seen} such launches")),
            };
            let message = format!("`--kernels {}` has matched no launch", choice.text);
            Error::input(message).help(help).because(Cause::NoLaunch)
        };
        self.choices
            .iter()
            .filter(|(choice, seen)| seen < choice.numbers.start())
            .map(warn)
            .collect()
    }
}
