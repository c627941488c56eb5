//! What Python binds to a shader's names, or passes to a kernel of Brook+.

use fermisim::binding::{self, Array, Sampler};
use fermisim::session::address_as_pointer;
use fermisim::workload::{Element, Number};
use fermisim::{Error, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::de::{Deserialize, IntoDeserializer, value};

/// Its address, its bytes, the type of its elements as a workload names it, and its shape.
type Described = (u64, u64, String, Vec<u64>);

#[derive(FromPyObject)]
pub enum Scalar {
    Integer(i128),
    Float(f64),
}

/// Each comes as a dictionary with the one key that tells its kind.
#[derive(FromPyObject)]
pub enum Given {
    #[pyo3(from_item_all)]
    Numbers { numbers: Vec<Scalar> },
    #[pyo3(from_item_all)]
    Bytes { bytes: PyBackedBytes },
    #[pyo3(from_item_all)]
    Array { array: Described },
    #[pyo3(from_item_all)]
    Counted { counted: (Described, u64) },
    #[pyo3(from_item_all)]
    Sampler { sampler: (String, String) },
}

fn named<'a, T: Deserialize<'a>>(name: &'a str) -> Result<T> {
    T::deserialize(name.into_deserializer())
        .map_err(|it: value::Error| Error::input(it.to_string()))
}

fn array((address, bytes, element, shape): Described) -> Array {
    let element: Option<Element> = named(&element).ok();
    Array { pointer: address_as_pointer(address), bytes, element, shape }
}

impl Given {
    pub fn into_bound(self) -> Result<binding::Bound> {
        use binding::Bound;
        let number = |scalar| match scalar {
            Scalar::Integer(value) => Number::Integer(value),
            Scalar::Float(value) => Number::Float(value),
        };
        Ok(match self {
            Self::Numbers { numbers } => Bound::Numbers(numbers.into_iter().map(number).collect()),
            Self::Bytes { bytes } => Bound::Bytes(bytes.to_vec()),
            Self::Array { array: described } => Bound::Array(array(described)),
            Self::Counted { counted: (described, counter) } => {
                Bound::Counted(array(described), address_as_pointer(counter))
            }
            Self::Sampler { sampler: (filter, address) } => Bound::Sampler(Sampler {
                normalized: true,
                filter: named(&filter)?,
                address: named(&address)?,
            }),
        })
    }
}
