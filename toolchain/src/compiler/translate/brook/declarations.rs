//! Finds a file's kernels and structures among its host code.

use super::super::interface::Role;
use super::super::tokens::{Token, closing, split, text_at};
use crate::Result;
use std::collections::{BTreeMap, BTreeSet};

const SCALARS: [(&str, u32); 8] = [
    ("float", 4),
    ("double", 8),
    ("int", 4),
    ("uint", 4),
    ("short", 2),
    ("ushort", 2),
    ("char", 1),
    ("uchar", 1),
];

pub struct Parameter<'a> {
    pub name: Token<'a>,
    pub ty: String,
    pub role: Role,
}

pub struct Kernel<'a> {
    pub name: Token<'a>,
    pub result: String,
    pub parameters: Vec<Parameter<'a>>,
    /// With its braces.
    pub body: &'a [Token<'a>],
    /// The types of its variables that are numbers or vectors. `None` for a name with several.
    locals: BTreeMap<&'a str, Option<String>>,
}

struct Structure<'a> {
    name: Token<'a>,
    /// Between its braces.
    body: &'a [Token<'a>],
}

pub struct Declarations<'a> {
    pub kernels: Vec<Kernel<'a>>,
    /// Those that the kernels use, each after those that it holds.
    structures: Vec<Structure<'a>>,
}

/// The scalar type, its bytes and the number of components, as for `float3`.
pub fn vector(ty: &str) -> Option<(&'static str, u32, u32)> {
    SCALARS.into_iter().find_map(|(scalar, bytes)| match ty.strip_prefix(scalar)? {
        "" => Some((scalar, bytes, 1)),
        count @ ("2" | "3" | "4") => Some((scalar, bytes, count.parse().ok()?)),
        _ => None,
    })
}

/// The name of the type that `words` spell, in one word.
fn type_name(words: &[Token<'_>]) -> String {
    let is_qualifier = |word: &&str| {
        matches!(*word, "const" | "out" | "reduce" | "struct" | "signed" | "static" | "inline")
    };
    match words.iter().map(|word| word.text).filter(|word| !is_qualifier(word)).collect::<Vec<_>>()
        [..]
    {
        ["unsigned"] => "uint".into(),
        ["unsigned", rest] => format!("u{rest}"),
        ref others => others.join(" "),
    }
}

/// Finds each `type name` and each `, name` that follows in its statement.
fn local_types<'a>(body: &[Token<'a>]) -> BTreeMap<&'a str, Option<String>> {
    let (mut locals, mut declaring, mut depth) = (BTreeMap::new(), None, 0);
    for window in body.windows(3) {
        let [earlier, before, token] = [0, 1, 2].map(|at| window[at].text);
        match before {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            ";" => declaring = None,
            _ => {}
        }
        if !window[2].is_name() {
            continue;
        } else if vector(before).is_some() {
            declaring = Some((type_name(&window[usize::from(earlier != "unsigned")..2]), depth));
        } else if before != "," {
            continue;
        }
        if let Some((ty, _)) = declaring.as_ref().filter(|(_, at)| *at == depth) {
            let known: &mut Option<String> = locals.entry(token).or_insert(Some(ty.clone()));
            known.take_if(|known| known != ty);
        }
    }
    locals
}

/// A scalar or vector of the type `leaf` within an element of a stream.
struct Placed {
    start: u32,
    /// The members that lead to it, such as `.a.b`.
    way: String,
    leaf: String,
}

impl<'a> Parameter<'a> {
    fn parse(tokens: &[Token<'a>]) -> Result<Self> {
        let (words, rest) =
            tokens.split_at(tokens.iter().take_while(|token| token.is_name()).count());
        let Some((&name, ty @ [_, ..])) = words.split_last() else {
            return Err(tokens[0].error(
                "a parameter is a type and a name, then `<>` for a stream or `[]` for an array",
            ));
        };
        let has = |word: &str| ty.iter().any(|token| token.text == word);
        let role = match text_at(rest, 0) {
            _ if has("iter") || has("vout") => {
                return Err(name
                    .error("`iter` and `vout` streams are not supported")
                    .hint("use `indexof` or `instance()`"));
            }
            _ if has("reduce") => Role::Reduction,
            "[" if has("out") => Role::Scatter,
            "[" => Role::Gather,
            "" | "<" if has("out") => Role::Output,
            "<" => Role::Input,
            "" => Role::Constant,
            other => {
                return Err(name.error(format!("a kernel's parameter cannot have a `{other}`")));
            }
        };
        Ok(Self { name, ty: type_name(ty), role })
    }
}

impl Kernel<'_> {
    pub fn local_type(&self, name: &str) -> Option<&String> {
        self.locals.get(name)?.as_ref()
    }

    /// Any other is only for kernels to call.
    pub fn can_be_launched(&self) -> bool {
        let is_result = |parameter: &Parameter<'_>| {
            matches!(parameter.role, Role::Output | Role::Scatter | Role::Reduction)
        };
        self.result == "void" && self.parameters.iter().any(is_result)
    }
}

impl<'a> Declarations<'a> {
    pub fn find(tokens: &'a [Token<'a>]) -> Result<Self> {
        let (mut kernels, mut structures, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(token) = tokens.get(at) {
            let words = tokens[at..].iter().take_while(|token| token.is_name()).count();
            let next = at + words;
            at = match (token.text, text_at(tokens, next)) {
                ("Attribute", "[") => {
                    return Err(
                        token.error("`Attribute[GroupSize]` and shared arrays are not supported")
                    );
                }
                ("kernel" | "reduce", "(") if words > 2 => {
                    let close = closing(tokens, next)?;
                    let end = if text_at(tokens, close + 1) == "{" {
                        closing(tokens, close + 1)?
                    } else {
                        close
                    };
                    let parameters = split(&tokens[next + 1..close], ",")
                        .into_iter()
                        .filter(|it| it.len() > 1 || it[0].text != "void");
                    kernels.extend((end > close).then_some(Kernel {
                        name: tokens[next - 1],
                        result: type_name(&tokens[at + 1..next - 1]),
                        parameters: parameters.map(Parameter::parse).collect::<Result<_>>()?,
                        body: &tokens[close + 1..=end],
                        locals: local_types(&tokens[close..=end]),
                    }));
                    end + 1
                }
                ("typedef", "{") if text_at(tokens, at + 1) == "struct" => {
                    let end = closing(tokens, next)?;
                    structures.extend(
                        tokens
                            .get(end + 1)
                            .map(|&name| Structure { name, body: &tokens[next + 1..end] }),
                    );
                    end + 1
                }
                ("(" | "[" | "{", _) => closing(tokens, at)? + 1,
                _ => at + 1,
            };
        }
        let in_kernels = kernels.iter().flat_map(|kernel| {
            let types =
                kernel.parameters.iter().map(|parameter| &parameter.ty).chain([&kernel.result]);
            types.cloned().chain(kernel.body.iter().map(|token| token.text.to_owned()))
        });
        let mut used: BTreeSet<String> = in_kernels.collect();
        for structure in structures.iter().rev() {
            if used.contains(structure.name.text) {
                used.extend(structure.body.iter().map(|token| token.text.to_owned()));
            }
        }
        structures.retain(|structure| used.contains(structure.name.text));
        Ok(Self { kernels, structures })
    }

    pub fn has_doubles(&self) -> bool {
        let bodies = self
            .kernels
            .iter()
            .map(|kernel| kernel.body)
            .chain(self.structures.iter().map(|it| it.body));
        let parameters =
            self.kernels.iter().flat_map(|kernel| &kernel.parameters).map(|it| it.ty.as_str());
        bodies
            .flatten()
            .map(|token| token.text)
            .chain(parameters)
            .any(|word| vector(word).is_some_and(|it| it.0 == "double"))
    }

    /// The scalars and vectors that a `ty` is made of, each with the way to it, as in `.inner.position`.
    fn leaves(
        &self,
        ty: &str,
        within: &[Structure<'a>],
        at: Token<'_>,
    ) -> Result<Vec<(String, String)>> {
        if vector(ty).is_some() {
            return Ok(vec![(String::new(), ty.into())]);
        }
        let Some(index) = within.iter().position(|structure| structure.name.text == ty) else {
            return Err(at.error(format!("`{ty}` is not a type that a stream can have")));
        };
        let mut leaves = Vec::new();
        for declaration in split(within[index].body, ";") {
            let names = split(declaration, ",");
            if let Some(other) = names.iter().copied().flatten().find(|token| !token.is_name()) {
                return Err(other.error(
                    "a stream's structure holds only scalars, vectors and other structures",
                ));
            }
            let member_type = type_name(&names[0][..names[0].len() - 1]);
            for name in names.iter().filter_map(|words| words.last()) {
                let inner = self.leaves(&member_type, &within[..index], *name)?;
                leaves.extend(
                    inner.into_iter().map(|(way, leaf)| (format!(".{}{way}", name.text), leaf)),
                );
            }
        }
        Ok(leaves)
    }

    /// Where each of those lies in a stream, and the bytes of the whole. As on the host, a vector is
    /// aligned only as its scalars are.
    fn lay_out(&self, ty: &str, at: Token<'_>) -> Result<(Vec<Placed>, u32)> {
        let (mut placed, mut end, mut alignment) = (Vec::new(), 0_u32, 1);
        for (way, leaf) in self.leaves(ty, &self.structures, at)? {
            let (_, bytes, count) = vector(&leaf).expect("a leaf is one");
            let start = end.next_multiple_of(bytes);
            (end, alignment) = (start + bytes * count, alignment.max(bytes));
            placed.push(Placed { start, way, leaf });
        }
        Ok((placed, end.max(1).next_multiple_of(alignment)))
    }

    pub fn bytes(&self, ty: &str, at: Token<'_>) -> Result<u32> {
        Ok(self.lay_out(ty, at)?.1)
    }

    /// The structures, and for each type of a stream the functions that load and store an element.
    pub fn types_and_accessors(&self) -> Result<String> {
        let mut text = String::new();
        for Structure { name, body } in &self.structures {
            let members: Vec<&str> = body.iter().map(|token| token.text).collect();
            text += &format!(
                "{}typedef struct {{ {} }} {};",
                name.line_directive(),
                members.join(" "),
                name.text
            );
        }
        let mut done = BTreeSet::new();
        for Parameter { name, ty, role } in
            self.kernels.iter().flat_map(|kernel| &kernel.parameters)
        {
            let is_plain = vector(ty).is_some_and(|(.., count)| count != 3);
            if *role == Role::Scatter && !is_plain {
                return Err(name.error("a scatter array holds scalars, or vectors of two or four"));
            } else if *role == Role::Constant || !done.insert(ty) {
                continue;
            }
            let ((leaves, size), mut loads, mut stores) =
                (self.lay_out(ty, *name)?, String::new(), String::new());
            for Placed { start, way, leaf } in leaves {
                let (scalar, bytes, count) = vector(&leaf).expect("a leaf is one");
                let address = format!("(stream + (size_t)index * {size} + {start})");
                if count != 3 && start % (bytes * count) == 0 && size % (bytes * count) == 0 {
                    loads += &format!("value{way} = *(const __global {leaf} *){address}; ");
                    stores += &format!("*(__global {leaf} *){address} = value{way}; ");
                } else {
                    loads += &format!(
                        "value{way} = vload{count}(0, (const __global {scalar} *){address}); "
                    );
                    stores +=
                        &format!("vstore{count}(value{way}, 0, (__global {scalar} *){address}); ");
                }
            }
            text += &format!(
                "\n__BROOK {ty} __brook_load_{ty}(const __global char *stream, uint index) {{ {ty} value; {loads}return value; }}\
                 \n__BROOK void __brook_store_{ty}(__global char *stream, uint index, {ty} value) {{ {stores}}}"
            );
        }
        Ok(text)
    }
}
