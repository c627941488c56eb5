//! Finds kernels and variables by the names that they have in C++.

use crate::base::{Error, Result};
use cpp_demangle::DemangleOptions;
use fermisim_isa::did_you_mean;

/// `_Z5saxpyifPKfPf` as `saxpy`, or with `parameters` as `saxpy(int, float, …)`.
pub fn demangle(name: &str, parameters: bool) -> String {
    let options = DemangleOptions::new().no_return_type();
    let options = if parameters { options } else { options.no_params() };
    let symbol = name.strip_prefix("__globfunc_").unwrap_or(name);
    // Linking numbers the things of one name that several files have.
    let symbol = symbol.rsplit_once("$unit").map_or(symbol, |(symbol, _)| symbol);
    let is_mangled = symbol.starts_with("_Z") && symbol.len() <= 4096;
    let plain = is_mangled
        .then(|| cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok());
    plain.flatten().unwrap_or_else(|| symbol.to_owned())
}

/// The one of `names` that is `wanted`: exactly, or by its C++ name with or without parameters,
/// template arguments and namespaces.
pub fn resolve<'a>(wanted: &str, what: &str, names: &[&'a str]) -> Result<&'a str> {
    if let Some(exact) = names.iter().find(|name| **name == wanted) {
        return Ok(exact);
    }
    let squeeze = |text: &str| text.replace(' ', "");
    let without_template =
        |name: &str| demangle(name, false).split('<').next().unwrap_or_default().to_owned();
    let spellings: [&dyn Fn(&str) -> String; 4] =
        [&|name| demangle(name, true), &|name| demangle(name, false), &without_template, &|name| {
            without_template(name).rsplit("::").next().unwrap_or_default().to_owned()
        }];
    let list = |names: &[&str]| {
        names
            .iter()
            .take(12)
            .map(|name| format!("`{}`", demangle(name, true)))
            .collect::<Vec<_>>()
            .join(", ")
    };
    for spelling in spellings {
        let matches: Vec<&str> = names
            .iter()
            .copied()
            .filter(|name| squeeze(&spelling(name)) == squeeze(wanted))
            .collect();
        match matches[..] {
            [] => {}
            [only] => return Ok(only),
            _ => {
                return Err(Error::input(format!("`{wanted}` could be more than one {what}"))
                    .help(format!("name one of {}", list(&matches))));
            }
        }
    }
    Err(Error::input(format!("the module has no {what} `{wanted}`"))
        .help(did_you_mean(
            wanted,
            names.iter().flat_map(|name| [without_template(name), name.to_string()]),
        ))
        .help(if names.is_empty() {
            "it has none at all".to_owned()
        } else {
            format!("it has {}", list(names))
        }))
}
