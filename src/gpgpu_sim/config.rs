//! Reads `gpgpusim.config`: options that begin with `-`, their values, and comments after `#`.

use crate::{Error, Result};
use fermisim_sim::SourceText;
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Setting {
    /// Without its `-`.
    pub name: String,
    /// Without quotes. It is empty for a flag that has none.
    pub value: String,
    pub line: u32,
}

pub struct Config {
    pub source: SourceText,
    /// By name. The last of several counts, as in GPGPU-Sim.
    pub settings: BTreeMap<String, Setting>,
}

fn option_name(word: &str) -> Option<&str> {
    word.strip_prefix('-').filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
}

impl Config {
    pub fn parse(file_name: &str, text: &str) -> Result<Self> {
        let source = SourceText::new(file_name, text);
        let at = |line: u32, error: Error| error.at_line(file_name, line, source.line(line));
        let words_of = |(line, text): (u32, &'_ str)| {
            let code = text.split('#').next().unwrap_or_default();
            code.split_whitespace().map(|word| (line, word.to_owned())).collect::<Vec<_>>()
        };
        let mut words = (1..).zip(source.text.lines()).flat_map(words_of).peekable();
        let mut settings = BTreeMap::new();
        while let Some((line, word)) = words.next() {
            let name = option_name(&word).ok_or_else(|| {
                let error = Error::input("this is not an option of GPGPU-Sim");
                at(line, error.hint("each begins with `-`, as in `-gpgpu_n_clusters 15`"))
            })?;
            let next = words.next_if(|(_, word)| option_name(word).is_none());
            let mut value = next.map_or(String::new(), |(_, word)| word);
            if value.starts_with('"') {
                value.remove(0);
                while !value.ends_with('"') {
                    let unclosed = || at(line, Error::input("this quote is not closed"));
                    value += &words.next().ok_or_else(unclosed)?.1;
                }
                value.pop();
            }
            settings.insert(name.to_owned(), Setting { name: name.into(), value, line });
        }
        Ok(Self { source, settings })
    }

    pub fn malformed(&self, Setting { name, value, line }: &Setting, expected: &str) -> Error {
        let error = Error::input(format!("`-{name}` cannot be `{value}`"));
        error.help(format!("it must be {expected}")).at_line(
            &self.source.name,
            *line,
            self.source.line(*line),
        )
    }
}

/// The parts of a description such as `N:32:128:4,L:L:m:N:H,S:64:8,8` that have a counterpart.
pub struct Cache {
    pub bytes: f64,
    pub line_bytes: u32,
    pub ways: u32,
    pub replacement: String,
    pub index: Option<String>,
    pub mshrs: u32,
}

impl Cache {
    /// Before version 4 there was no letter for the kind, and at first none for the index.
    pub fn parse(text: &str) -> Option<Self> {
        let groups: Vec<Vec<&str>> = text.split(',').map(|it| it.split(':').collect()).collect();
        let [shape, policies, mshrs, ..] = &groups[..] else { return None };
        let ([sets, line_bytes, ways] | ["N" | "S", sets, line_bytes, ways]) = shape[..] else {
            return None;
        };
        let [sets, line_bytes, ways] = [sets, line_bytes, ways].map(|it| it.parse::<u32>().ok());
        Some(Self {
            bytes: f64::from(sets?) * f64::from(line_bytes?) * f64::from(ways?),
            line_bytes: line_bytes?,
            ways: ways?,
            replacement: policies[0].into(),
            index: policies.get(4).map(|&letter| letter.into()),
            mshrs: mshrs.get(1)?.parse().ok()?,
        })
    }
}
