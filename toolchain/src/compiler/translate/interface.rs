//! What a host must know to launch a kernel of HLSL or Brook+. Pragmas carry it in the PTX.

use serde::{Deserialize, Serialize};

const START: &str = ".pragma \"fermisim interface ";
const END: &str = "\";";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Interface {
    Shader(Shader),
    Brook(StreamKernel),
}

impl Interface {
    pub fn name(&self) -> &str {
        match self {
            Self::Shader(shader) => &shader.name,
            Self::Brook(kernel) => &kernel.name,
        }
    }

    pub fn constant_names(&self) -> Vec<&str> {
        match self {
            Self::Shader(shader) => {
                let members = shader.constant_buffers.iter().flat_map(|buffer| &buffer.members);
                members.map(|member| member.name.as_str()).collect()
            }
            Self::Brook(kernel) => {
                let constants = kernel.parameters.iter().filter(|it| it.role == Role::Constant);
                constants.map(|constant| constant.name.as_str()).collect()
            }
        }
    }

    /// JSON with single quotes fits into a string of PTX.
    pub(super) fn pragma(&self) -> String {
        let json = serde_json::to_string(self).expect("it has no map");
        format!("{START}{}{END}\n", json.replace('"', "'"))
    }

    pub fn all_in(ptx: &str) -> impl Iterator<Item = Self> {
        let texts = ptx.lines().filter_map(|line| line.strip_prefix(START)?.strip_suffix(END));
        texts.filter_map(|text| serde_json::from_str(&text.replace('\'', "\"")).ok())
    }
}

/// An entry point of HLSL.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shader {
    pub name: String,
    pub block: [u32; 3],
    /// Those that it uses, in the order of the kernel's parameters.
    pub resources: Vec<Resource>,
    pub constant_buffers: Vec<ConstantBuffer>,
    /// The names of all else that its file declares.
    pub unused: Vec<String>,
    /// The first thing in it that `cs_4_0` does not allow.
    pub beyond_cs4: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub kind: ResourceKind,
}

/// Each says which parameters the kernel has for it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ResourceKind {
    /// A pointer, and the number of elements. A typed buffer's are of 32-bit components.
    Buffer {
        element_bytes: u32,
        is_typed: bool,
        /// The type of all of an element's scalars, if they have one.
        scalar: Option<Scalar>,
    },
    /// A pointer to the counter of the buffer that has the same name.
    Counter {
        counts_down: bool,
    },
    /// An image, and four words: width, height, depth or layers, and a row's words.
    Texture(TextureKind),
    Sampler,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TextureKind {
    pub coordinates: u32,
    pub is_layered: bool,
    pub is_float: bool,
    /// One that the shader reads and writes is no image, but a pointer to texels of so many words.
    pub words: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConstantBuffer {
    pub name: String,
    /// Its variable in the PTX.
    pub symbol: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub is_used: bool,
    /// In the order of the source, each with its offset in words.
    pub scalars: Vec<(u32, Scalar)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    Double,
}

/// A kernel of Brook+.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StreamKernel {
    pub name: String,
    pub parameters: Vec<StreamParameter>,
}

impl StreamKernel {
    /// The most elements that a thread of a `reduce` kernel combines in one pass.
    pub const REDUCTION_FACTOR: u32 = 8;
    /// Ends the name of the form of a kernel that takes inputs of other shapes than its output's.
    pub const RESIZING: &str = "_resizing";

    pub fn is_reduction(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.role == Role::Reduction)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StreamParameter {
    pub name: String,
    pub role: Role,
    /// An element's type as the source names it, and its bytes.
    pub type_name: String,
    pub bytes: u32,
}

/// The kernel takes a constant as its bytes, and any other as a pointer and an `int4` of extents. After
/// them come the extents of its domain. One that reduces takes the constants, a pointer for each stream,
/// and then the four numbers of its pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Constant,
    Input,
    Output,
    Gather,
    Scatter,
    Reduction,
}
