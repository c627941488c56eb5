//! A module of LLVM's textual IR, cut into functions, blocks and instructions.
//!
//! Most names are numbers, which must stay in order. So a rewrite keeps every result and label
//! where it is, and gives words for names to what it adds.

mod function;
mod instruction;
mod variable;

pub use function::{Block, Function};
pub use instruction::IrInstruction;
pub use variable::Variable;

use super::syntax;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Display};

pub struct Module {
    /// All but the functions' definitions: types, variables, declarations and metadata.
    pub lines: Vec<String>,
    pub functions: Vec<Function>,
    pub additions: Additions,
}

/// The names and declarations that rewrites add.
pub struct Additions {
    prefix: &'static str,
    names: usize,
    declarations: BTreeMap<String, String>,
}

impl Additions {
    /// A local name that nothing else has.
    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("%{}.{}", self.prefix, self.names)
    }

    /// Declares a function, such as `i32 @f(i32)`, unless the module does.
    pub fn declare(&mut self, signature: &str) {
        self.declarations.insert(first_global(signature).to_owned(), signature.to_owned());
    }
}

fn first_global(text: &str) -> &str {
    syntax::names(text, b'@').next().map_or("", |place| &text[place])
}

impl Module {
    /// The names that rewrites add will start with `prefix`.
    pub fn parse(ir: &str, prefix: &'static str) -> Self {
        let additions = Additions { prefix, names: 0, declarations: BTreeMap::new() };
        let mut module = Self { lines: Vec::new(), functions: Vec::new(), additions };
        let mut lines = ir.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
        while let Some(line) = lines.next() {
            if line.starts_with("define ") {
                let blocks = function::parse_blocks(lines.by_ref().take_while(|&line| line != "}"));
                module.functions.push(Function { header: line.to_owned(), blocks });
            } else {
                module.lines.push(line.to_owned());
            }
        }
        module
    }

    pub fn triple(&self) -> &str {
        let quoted = self.lines.iter().find_map(|line| line.strip_prefix("target triple = "));
        quoted.unwrap_or_default().trim_matches('"')
    }

    pub fn clang_version(&self) -> Option<u32> {
        let mut metadata = self.lines.iter().filter(|line| line.starts_with('!'));
        let (_, version) = metadata.find_map(|line| line.split_once("clang version "))?;
        version.split_once('.')?.0.parse().ok()
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable<'_>> {
        self.lines.iter().filter_map(|line| Variable::parse(line))
    }

    /// The names of its kernels.
    pub fn kernels(&self) -> HashSet<&str> {
        let annotated = self.lines.iter().filter(|line| line.contains("!\"kernel\", i32 1"));
        let headers = self.functions.iter().map(|function| &function.header);
        let marked = headers.filter(|header| header.contains("_kernel void "));
        annotated.chain(marked).map(|line| first_global(line)).collect()
    }

    /// For each function that is called by name, the functions that call it.
    pub fn callers(&self) -> HashMap<&str, Vec<&str>> {
        let mut callers: HashMap<_, Vec<_>> = HashMap::new();
        for function in &self.functions {
            for (callee, _) in function.instructions().filter_map(IrInstruction::call) {
                callers.entry(callee).or_default().push(function.name());
            }
        }
        callers
    }

    /// The functions that have an instruction that `is_wanted`, or come to one through calls by name.
    pub fn functions_reaching(
        &self,
        is_wanted: impl Fn(&IrInstruction) -> bool,
    ) -> HashSet<String> {
        let callers = self.callers();
        let having =
            self.functions.iter().filter(|function| function.instructions().any(&is_wanted));
        let mut pending: Vec<&str> = having.map(Function::name).collect();
        let mut reaching = HashSet::new();
        while let Some(name) = pending.pop() {
            if reaching.insert(name.to_owned()) {
                pending.extend(callers.get(name).into_iter().flatten());
            }
        }
        reaching
    }

    /// Renames globals wherever code or an initial value uses them, but not where they are defined.
    pub fn rename_uses(&mut self, new_name: impl Fn(&str) -> Option<String>) {
        for line in &mut self.lines {
            if Variable::parse(line).is_some() {
                let mut value = line.split_off(first_global(line).len());
                syntax::rename(&mut value, b'@', &new_name);
                *line += &value;
            }
        }
        for instruction in self.functions.iter_mut().flat_map(Function::instructions_mut) {
            syntax::rename(&mut instruction.text, b'@', &new_name);
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut undeclared = self.additions.declarations.clone();
        for line in &self.lines {
            if line.starts_with("declare ") {
                undeclared.remove(first_global(line));
            }
            writeln!(f, "{line}")?;
        }
        for signature in undeclared.values() {
            writeln!(f, "declare {signature}")?;
        }
        for function in &self.functions {
            writeln!(f, "{}", function.header)?;
            for block in &function.blocks {
                if let Some(label) = block.label.strip_prefix('%') {
                    writeln!(f, "{label}:")?;
                }
                for IrInstruction { result, text, metadata } in &block.instructions {
                    let equals = if result.is_empty() { "" } else { " = " };
                    writeln!(f, "  {result}{equals}{text}{metadata}")?;
                }
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}
