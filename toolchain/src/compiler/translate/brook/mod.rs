//! Brook+. A `kernel` becomes a function of one element, and a kernel of OpenCL that loads the elements
//! of the input streams, calls that, and stores those of the outputs. A file's host code is left out.

mod body;
mod declarations;

use super::interface::{Interface, Role, StreamKernel, StreamParameter};
use super::tokens::tokens;
use super::{KERNEL_PREFIX, Translation};
use crate::{Error, Result};
use body::{Rewriter, name_of};
use declarations::{Declarations, Kernel, Parameter, vector};
use std::collections::BTreeSet;
use std::path::Path;

const PRELUDE: &str = include_str!("prelude.h");

/// `text` is `source`, preprocessed.
pub fn translate(source: &Path, text: &str) -> Result<Translation> {
    let tokens = tokens(text);
    let declarations = Declarations::find(&tokens)?;
    let (mut functions, mut kernels, mut casts) = (String::new(), Vec::new(), BTreeSet::new());
    for kernel in &declarations.kernels {
        let mut rewriter = Rewriter { declarations: &declarations, kernel, casts: &mut casts };
        functions += &format!(
            "{}{} {}",
            kernel.name.line_directive(),
            head(kernel),
            rewriter.rewrite(kernel.body)?
        );
        if !kernel.can_be_launched() {
            continue;
        }
        let interface = describe(kernel, &declarations)?;
        functions += &match interface.is_reduction() {
            true => reducing_kernel(kernel)?,
            false => mapping_kernel(kernel, false) + &mapping_kernel(kernel, true),
        };
        kernels.push(Interface::Brook(interface));
    }
    if kernels.is_empty() {
        let message =
            format!("`{}` has no kernel with an `out` or a `reduce` parameter", source.display());
        return Err(Error::input(message).in_code());
    }
    let casts: String = casts.iter().map(|to| format!("__BROOK_CASTS_TO({to})\n")).collect();
    let heads: String = declarations
        .kernels
        .iter()
        .map(|kernel| format!("{}{};", kernel.name.line_directive(), head(kernel)))
        .collect();
    let opencl =
        [PRELUDE, &casts, &declarations.types_and_accessors()?, &heads, &functions, "\n"].concat();
    Ok(Translation { opencl, kernels, has_doubles: declarations.has_doubles() })
}

fn describe(kernel: &Kernel<'_>, declarations: &Declarations<'_>) -> Result<StreamKernel> {
    let parameter = |parameter: &Parameter<'_>| {
        let (name, type_name) = (parameter.name.text.into(), parameter.ty.clone());
        Ok(StreamParameter {
            name,
            role: parameter.role,
            type_name,
            bytes: declarations.bytes(&parameter.ty, parameter.name)?,
        })
    };
    let parameters = kernel.parameters.iter().map(parameter).collect::<Result<_>>()?;
    Ok(StreamKernel { name: kernel.name.text.into(), parameters })
}

/// Of the function of one element. Each stream brings its place along, and each array its extents.
fn head(kernel: &Kernel<'_>) -> String {
    let parameters = kernel.parameters.iter().map(|Parameter { name, ty, role, .. }| {
        let name = name_of(*name);
        match role {
            Role::Constant => format!(", {ty} {name}"),
            Role::Input => format!(", {ty} {name}, int4 {name}__at"),
            Role::Output | Role::Reduction => format!(", {ty} *{name}"),
            Role::Gather => format!(", const __global char *{name}, int4 {name}__shape"),
            Role::Scatter => format!(", __global {ty} *{name}, int4 {name}__shape"),
        }
    });
    format!(
        "static inline {} {}__body(int4 __at{})",
        kernel.result,
        kernel.name.text,
        parameters.collect::<String>()
    )
}

/// A thread for each element of the domain. With `resizes`, an input may have another shape than that.
fn mapping_kernel(kernel: &Kernel<'_>, resizes: bool) -> String {
    if resizes && kernel.parameters.iter().all(|parameter| parameter.role != Role::Input) {
        return String::new();
    }
    let (mut parameters, mut before, mut arguments, mut after): (String, String, String, String) =
        Default::default();
    for Parameter { name, ty, role, .. } in &kernel.parameters {
        let name = name_of(*name);
        parameters += &match role {
            Role::Constant => format!("{ty} {name}, "),
            _ => format!("__global char *{name}, int4 {name}__shape, "),
        };
        arguments += &match role {
            Role::Constant => format!(", {name}"),
            Role::Input if resizes => {
                before +=
                    &format!("int4 {name}__at = __brook_resize(__at, __domain, {name}__shape); ");
                format!(
                    ", __brook_load_{ty}({name}, __brook_index({name}__shape, {name}__at)), {name}__at"
                )
            }
            Role::Input => format!(", __brook_load_{ty}({name}, __index), __at"),
            Role::Output | Role::Reduction => {
                let zero = if vector(ty).is_some() { "0" } else { "{}" };
                before += &format!("{ty} {name}__value = {zero}; ");
                after += &format!("__brook_store_{ty}({name}, __index, {name}__value); ");
                format!(", &{name}__value")
            }
            Role::Gather => format!(", {name}, {name}__shape"),
            Role::Scatter => format!(", (__global {ty} *){name}, {name}__shape"),
        };
    }
    let (name, form) = (kernel.name.text, if resizes { StreamKernel::RESIZING } else { "" });
    format!(
        "{}__kernel void {KERNEL_PREFIX}{name}{form}({parameters}int4 __domain) {{ \
         int4 __at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0); \
         if ((__at.x >= __domain.x) | (__at.y >= __domain.y)) return; \
         int __index = __brook_index(__domain, __at); {before}{name}__body(__at{arguments}); {after}}}",
        kernel.name.line_directive()
    )
}

/// One pass along one axis. Groups of `__before` elements become groups of `__after`, whose elements lie
/// `__step` apart, and each of `__threads` threads makes one of those.
fn reducing_kernel(kernel: &Kernel<'_>) -> Result<String> {
    let streams: Vec<&Parameter<'_>> =
        kernel.parameters.iter().filter(|it| it.role != Role::Constant).collect();
    let ty = match streams[..] {
        [a, b] if a.ty == b.ty && [a.role, b.role].contains(&Role::Input) => &a.ty,
        _ => {
            let problem =
                "a `reduce` kernel takes one input stream, and one `reduce` parameter of its type";
            return Err(kernel.name.error(problem));
        }
    };
    let (mut constants, mut arguments) = (String::new(), String::new());
    for Parameter { name, ty, role, .. } in &kernel.parameters {
        arguments += &match role {
            Role::Constant => {
                constants += &format!("{ty} {}, ", name_of(*name));
                format!(", {}", name_of(*name))
            }
            Role::Input => {
                format!(", __brook_load_{ty}(__in, __first + __next * __step), (int4)0")
            }
            _ => ", &__result".into(),
        };
    }
    let (name, factor) = (kernel.name.text, StreamKernel::REDUCTION_FACTOR);
    Ok(format!(
        "{}__kernel void {KERNEL_PREFIX}{name}({constants}const __global char *__in, __global char *__out, \
         uint __threads, uint __step, uint __before, uint __after) {{ \
         uint __own = get_global_id(0); if (__own >= __threads) return; \
         uint __row = __own / __step, __start = __row % __after * {factor}; \
         uint __first = (__row / __after * __before + __start) * __step + __own % __step; \
         {ty} __result = __brook_load_{ty}(__in, __first); \
         for (uint __next = 1; __next < {factor}; __next++) if (__start + __next < __before) {name}__body((int4)0{arguments}); \
         __brook_store_{ty}(__out, __own, __result); }}",
        kernel.name.line_directive()
    ))
}
