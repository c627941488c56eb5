//! A kernel's parameters as its source declares them. PTX alone knows no pointers, nor their targets.

use crate::Kernel;
use fermisim_toolchain::description::{Description, Type};

pub struct Parameter {
    pub name: String,
    pub is_pointer: bool,
    /// The type that it points to, in NumPy's letters such as `f4`, if that is a number of several bytes.
    pub element: Option<String>,
}

fn element(ty: &Type) -> Option<String> {
    match ty {
        Type::Float { bytes } => Some(format!("f{bytes}")),
        Type::Integer { bytes: bytes @ 2.., is_signed, .. } => {
            Some(format!("{}{bytes}", if *is_signed { 'i' } else { 'u' }))
        }
        _ => None,
    }
}

/// `None` unless the compiler has described them all.
pub fn parameters(kernel: &Kernel) -> Option<Vec<Parameter>> {
    let description =
        Description::decode(kernel.locator()?.instances.first()?.description.as_ref()?)?;
    let arguments = description.scopes[0].variables.iter().filter(|variable| variable.is_argument);
    let parameters = arguments.map(|variable| {
        let target = match &variable.ty {
            Type::Pointer { to, .. } | Type::Reference(to) => Some(&**to),
            _ => None,
        };
        Parameter {
            name: variable.name.clone(),
            is_pointer: target.is_some(),
            element: target.and_then(element),
        }
    });
    Some(parameters.collect())
        .filter(|all: &Vec<_>| all.len() == kernel.compiled().parameters.len())
}
