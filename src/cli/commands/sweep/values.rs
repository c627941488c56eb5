//! The lists of values after `--set` and `-D`.

use crate::{Error, Result};

pub const MAX_POINTS: usize = 100_000;

pub fn too_many() -> Error {
    Error::input(format!("the sweep is over the limit of {MAX_POINTS} points"))
        .hint("take larger steps")
}

/// The three numbers of `FIRST..LAST` or `FIRST..LAST:STEP`.
fn bounds(text: &str) -> Option<[f64; 3]> {
    let (first, rest) = text.split_once("..")?;
    let rest = rest.trim_start_matches('=');
    let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let [first, last, step] = [first, last, step].map(|number| number.trim().parse().ok());
    Some([first?, last?, step?])
}

/// Both ends count.
fn range(text: &str) -> Result<Vec<String>> {
    let is_rising = |&[from, to, by]: &[f64; 3]| from <= to && by > 0.0 && by.is_finite();
    let [from, to, by] = bounds(text).filter(is_rising).ok_or_else(|| {
        Error::input(format!("`{text}` is not a range"))
            .hint("write `8..32` or `8192..32768:4096`, rising")
    })?;
    // The nudge and the rounding keep 0.1..0.3:0.1 from losing its end, or gaining digits.
    let steps = Some((to - from) / by + 1e-9)
        .filter(|&steps| steps < MAX_POINTS as f64)
        .ok_or_else(too_many)?;
    Ok((0..=steps as u32)
        .map(|index| (((from + f64::from(index) * by) * 1e6).round() / 1e6).to_string())
        .collect())
}

fn expand(items: Vec<String>, is_range: fn(&str) -> bool) -> Result<Vec<String>> {
    let mut values = Vec::new();
    for item in items {
        match is_range(&item) {
            true => values.extend(range(&item)?),
            false => values.push(item.trim().to_owned()),
        }
        if values.len() > MAX_POINTS {
            return Err(too_many());
        }
    }
    Ok(values)
}

pub fn of_parameter(list: &str) -> Result<Vec<String>> {
    expand(list.split(',').map(String::from).collect(), |item| item.contains(".."))
}

/// A macro's value is code, so a comma in brackets or quotes, or after a backslash, is a part of it.
pub fn of_macro(list: &str) -> Result<Vec<String>> {
    let has_templates = list.matches('<').count() == list.matches('>').count();
    let (mut items, mut item) = (Vec::new(), String::new());
    let (mut depth, mut quote, mut characters) = (0, None, list.chars());
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => {
                let next = characters.next();
                item.extend((next != Some(',')).then_some(character).into_iter().chain(next));
                continue;
            }
            (',', None) if depth <= 0 => {
                items.push(std::mem::take(&mut item));
                continue;
            }
            (_, Some(open)) if character == open => quote = None,
            ('"' | '\'', None) => quote = Some(character),
            ('(' | '[' | '{', None) => depth += 1,
            (')' | ']' | '}', None) => depth -= 1,
            ('<', None) if has_templates => depth += 1,
            ('>', None) if has_templates => depth -= 1,
            _ => {}
        }
        item.push(character);
    }
    items.push(item);
    expand(items, |item| bounds(item).is_some())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_macros_values_are_code() {
        let values = |list| super::of_macro(list).unwrap();
        assert_eq!(values("1, 4..8:2,16"), ["1", "4", "6", "8", "16"]);
        assert_eq!(values("f(1,2),{3,4},pair<a,b>"), ["f(1,2)", "{3,4}", "pair<a,b>"]);
        assert_eq!(values(r#"1<<4,"../a,\"",',',1\,2"#), ["1<<4", r#""../a,\"""#, "','", "1,2"]);
    }
}
