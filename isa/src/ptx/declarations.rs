//! Variable and parameter declarations, with their initialisers.

use super::ast::{Expr, StateSpace, Variable};
use super::cursor::Cursor;
use super::lexer::Token;
use super::types::Type;
use crate::diagnostic::{Diagnostic, Result, did_you_mean};
use crate::limits;

pub fn state_space(directive: &str) -> Option<StateSpace> {
    Some(match directive {
        ".reg" => StateSpace::Reg,
        ".param" => StateSpace::Param,
        ".global" => StateSpace::Global,
        ".const" => StateSpace::Const,
        ".shared" => StateSpace::Shared,
        ".local" => StateSpace::Local,
        ".tex" | ".surf" => StateSpace::Opaque,
        _ => return None,
    })
}

impl Cursor<'_> {
    /// Skips `.visible` and its like, and says whether one of them was `.extern`.
    pub fn linkage(&mut self) -> bool {
        let mut is_extern = false;
        while matches!(self.text, ".visible" | ".extern" | ".weak" | ".common") {
            is_extern |= self.advance() == ".extern";
        }
        is_extern
    }

    /// One declaration statement, which may name several variables.
    pub fn variables(&mut self, is_extern: bool) -> Result<Vec<Variable>> {
        let mut template = self.attributes()?;
        template.is_extern = is_extern;
        if self.text == ";" {
            return Err(self.unexpected("a name"));
        }
        let declared = self.list(";", |cursor| {
            // Ranges of registers stay unexpanded, as compilers declare far more than they use.
            if template.space == StateSpace::Reg || cursor.peek() != "<" {
                return Ok(vec![cursor.declarator(template.clone())?]);
            }
            let position = cursor.position;
            let variable = |name| Variable { name, position, ..template.clone() };
            Ok(cursor.names()?.into_iter().map(variable).collect())
        })?;
        Ok(declared.into_iter().flatten().collect())
    }

    /// A parenthesised parameter list, if one follows.
    pub fn parameters(&mut self) -> Result<Vec<Variable>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let mut bytes = 0;
        self.list(")", |cursor| {
            if !matches!(cursor.text, ".param" | ".reg") {
                return Err(cursor.unexpected("`.param` or `.reg`"));
            }
            let template = cursor.attributes()?;
            let parameter = cursor.declarator(template)?;
            bytes += parameter.bytes.max(1);
            if bytes > limits::PARAMETER_LIST_BYTES {
                return Err(too_many_parameters().at(parameter.position));
            }
            Ok(parameter)
        })
    }

    /// Everything before the name: state space, alignment, vector size and type.
    fn attributes(&mut self) -> Result<Variable> {
        let mut space = state_space(self.text).ok_or_else(|| self.unexpected("a state space"))?;
        self.advance();
        if space == StateSpace::Const {
            self.skip_bank()?;
        }
        let (mut ty, mut vector, mut align, mut is_pointer) = (None, 1, 1, false);
        let (mut points_to, mut is_managed) = (None, false);
        while self.token == Token::Directive {
            let position = self.position;
            match self.advance() {
                ".align" => {
                    let bytes = self.alignment()?;
                    // After `.ptr`, an alignment is that of the memory pointed to, not of the
                    // parameter.
                    align = if is_pointer { align } else { bytes };
                }
                ".attribute" => {
                    self.managed_attribute()?;
                    is_managed = true;
                }
                ".v2" => vector = 2,
                ".v4" => vector = 4,
                ".ptr" => is_pointer = true,
                name @ (".global" | ".shared" | ".const" | ".local") if is_pointer => {
                    points_to = state_space(name);
                }
                ".texref" | ".samplerref" | ".surfref" => {
                    ty = Some(Type::U64);
                    space = if space == StateSpace::Param { space } else { StateSpace::Opaque };
                }
                other => {
                    let known = Type::NAMES.map(|(name, _)| format!(".{name}"));
                    ty = Some(Type::from_name(&other[1..]).ok_or_else(|| {
                        Diagnostic::new(format!("`{other}` is not a supported type or attribute"))
                            .at(position)
                            .help(did_you_mean(other, known))
                            .hint("a declaration looks like `.shared .align 4 .f32 name[8];`")
                    })?);
                }
            }
        }
        let ty = ty.ok_or_else(|| self.unexpected("a type such as `.u32`"))?;
        let bytes = ty.bytes() * vector;
        Ok(Variable {
            name: String::new(),
            position: self.position,
            space,
            ty,
            vector,
            align: align.max(bytes),
            is_array: false,
            bytes: bytes.into(),
            range: None,
            is_extern: false,
            is_managed,
            points_to,
            initialiser: Vec::new(),
            owner: None,
        })
    }

    /// What follows `.attribute`.
    fn managed_attribute(&mut self) -> Result<()> {
        for wanted in ["(", ".managed", ")"] {
            if self.text != wanted {
                return Err(self.unexpected("`(.managed)`"));
            }
            self.advance();
        }
        Ok(())
    }

    fn alignment(&mut self) -> Result<u32> {
        let invalid = self.error("invalid alignment").hint("use a power of two up to 4096");
        let bytes = self.count()?;
        if bytes.is_power_of_two() && bytes <= 4096 { Ok(bytes) } else { Err(invalid) }
    }

    fn declarator(&mut self, mut variable: Variable) -> Result<Variable> {
        variable.position = self.position;
        variable.name = self.name()?;
        if variable.space == StateSpace::Reg && self.eat("<") {
            variable.range = Some(self.count()?);
            self.expect(">")?;
        }
        let mut extents = self.extents()?;
        variable.is_array = !extents.is_empty();
        if variable.vector > 1 {
            extents.push(variable.vector.into());
        }
        if self.eat("=") {
            match variable.space {
                StateSpace::Global | StateSpace::Const => {
                    let rows = self.initialiser(&extents, 0, &mut variable.initialiser)?;
                    if let Some(unsized_extent @ 0) = extents.first_mut() {
                        *unsized_extent = rows;
                    }
                }
                StateSpace::Opaque => self.skip_braces()?,
                _ => {
                    return Err(self
                        .error(format!("`{}` cannot have an initial value", variable.name))
                        .hint("only `.global` and `.const` variables can"));
                }
            }
        }
        variable.bytes = product(&extents).saturating_mul(variable.ty.bytes().into());
        let limit = match variable.space {
            StateSpace::Reg if variable.is_array => 0,
            StateSpace::Param => limits::PARAMETER_BYTES,
            _ => limits::VARIABLE_BYTES,
        };
        if variable.bytes > limit {
            let message = format!("`{}` is larger than the limit of {limit} bytes", variable.name);
            let help = "make it smaller; registers cannot be arrays at all";
            return Err(Diagnostic::new(message).at(variable.position).hint(help));
        }
        Ok(variable)
    }

    /// Array sizes, outermost first; zero for `[]`.
    fn extents(&mut self) -> Result<Vec<u64>> {
        let mut extents = Vec::new();
        while self.eat("[") {
            if extents.len() >= limits::NESTING {
                return Err(self.too_deep());
            }
            let invalid = self.unexpected("an array size");
            extents.push(match self.list("]", Self::operand)?[..] {
                [] => 0,
                [Expr::Integer(size)] if size >= 0 => size as u64,
                _ => return Err(invalid),
            });
        }
        Ok(extents)
    }

    /// Reads the values of an array of `extents` that starts at element `first`, and returns
    /// how many rows they fill.
    fn initialiser(
        &mut self,
        extents: &[u64],
        first: u64,
        values: &mut Vec<(u64, Expr)>,
    ) -> Result<u64> {
        let Some((&rows, inner)) = extents.split_first() else {
            values.push((first, self.operand()?));
            return Ok(1);
        };
        let row_length = product(inner).max(1);
        let mut filled: u64 = 0;
        self.expect("{")?;
        self.list("}", |cursor| {
            if rows != 0 && filled / row_length >= rows {
                return Err(cursor.error("too many initial values").hint("make the array larger"));
            }
            // Values without inner braces run on from row to row, as in C.
            let shape = if cursor.text == "{" { inner } else { &[] };
            cursor.initialiser(shape, first.saturating_add(filled), values)?;
            filled = filled.saturating_add(product(shape));
            Ok(())
        })?;
        Ok(filled.div_ceil(row_length))
    }

    pub fn skip_braces(&mut self) -> Result<()> {
        self.expect("{")?;
        while self.token != Token::End && self.text != "}" {
            self.advance();
        }
        self.expect("}")
    }
}

pub fn too_many_parameters() -> Diagnostic {
    Diagnostic::new(format!(
        "the parameters are over the limit of {} bytes",
        limits::PARAMETER_LIST_BYTES
    ))
    .hint("pass a pointer to them instead")
}

fn product(extents: &[u64]) -> u64 {
    extents.iter().fold(1, |product, &extent| product.saturating_mul(extent))
}
