//! The back end's comments name its own virtual registers. This finds their names in the PTX.

use super::order::comment;
use std::collections::{BTreeSet, HashMap};

/// Has the back end print its own form of the code, after the last pass that changes it.
pub const PRINT_MACHINE_CODE: [&str; 2] = ["-mllvm", "-print-after=block-placement"];

/// The back end's classes of registers, with their names in PTX and their widths.
const CLASSES: [(&str, &str, u32); 10] = [
    ("int16regs", "rs", 16),
    ("int32regs", "r", 32),
    ("int64regs", "rd", 64),
    ("float16regs", "h", 16),
    ("float16x2regs", "hh", 32),
    ("float32regs", "f", 32),
    ("float64regs", "fd", 64),
    ("b16", "rs", 16),
    ("b32", "r", 32),
    ("b64", "rd", 64),
];

/// The PTX name and the width of each virtual register, such as `%7`.
pub type Registers = HashMap<String, (String, u32)>;

/// Takes the machine code out of what the back end has printed. Returns it by function.
pub fn take_listings(printed: &mut Vec<u8>) -> HashMap<String, String> {
    let text = String::from_utf8_lossy(&std::mem::take(printed)).into_owned();
    let (mut parts, mut listings) = (text.split("# *** IR Dump After "), HashMap::new());
    printed.extend(parts.next().unwrap_or_default().as_bytes());
    for part in parts {
        let (listing, end) =
            part.split_once("# End machine code for function ").unwrap_or_default();
        let (name, rest) = end.split_once(".\n\n").unwrap_or_default();
        listings.insert(name.to_owned(), listing.to_owned());
        printed.extend(rest.as_bytes());
    }
    listings
}

/// Each word that follows a `%` in `line`.
fn names(line: &str) -> impl Iterator<Item = &str> {
    let is_outside = |c: char| !c.is_ascii_alphanumeric() && c != ':' && c != '_';
    line.split('%').skip(1).filter_map(move |rest| rest.split(is_outside).next())
}

/// The PTX numbers the registers of each class in the same order, with gaps that vary by version.
pub fn find(listing: &str, body: &[&str]) -> Registers {
    let code = listing.lines().filter(|line| !line.trim_start().starts_with("DBG_"));
    let virtuals: BTreeSet<(&str, u32)> = code
        .flat_map(names)
        .filter_map(|name| {
            name.split_once(':').and_then(|(id, class)| Some((class, id.parse().ok()?)))
        })
        .collect();
    let named: BTreeSet<(&str, u32)> = (body.iter().filter(|line| comment(line).is_none()))
        .flat_map(|line| names(line))
        .filter_map(|name| name.split_at_checked(name.find(|c: char| c.is_ascii_digit())?))
        .filter_map(|(stem, number)| Some((stem, number.parse().ok()?)))
        .collect();
    let mut registers = Registers::new();
    for (class, stem, bits) in CLASSES {
        let [ids, numbers] = [(&virtuals, class), (&named, stem)]
            .map(|(all, kind)| Vec::from_iter(all.range((kind, 0)..=(kind, u32::MAX))));
        // Inline assembly may use such names too, and then none can be trusted.
        if ids.len() == numbers.len() {
            for ((_, id), (_, number)) in ids.into_iter().zip(numbers) {
                registers.insert(format!("%{id}"), (format!("%{stem}{number}"), bits));
            }
        }
    }
    registers
}
