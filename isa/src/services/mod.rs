//! `printf`, `assert`, `malloc` and `free`: what the driver links into a module that calls them.
//!
//! They are ordinary PTX, so they are timed and traced like any other code. In their text `PTR`
//! stands for the width of a pointer. They share a control block with the host.

use crate::Module;
use crate::ptx::ast::{Function, Item};

/// The variable that stands for the control block, which all modules of a device share.
pub const CONTROL_BLOCK: &str = "__fermisim_control";
pub const CONTROL_BYTES: u64 = 72;
/// Blocks of the heap come in this many powers of two.
pub const SIZE_CLASSES: u64 = 48;

/// A heap block's size and size class are stored this many bytes before it; `malloc.ptx` has the
/// layout.
pub const SIZE_BEFORE_BLOCK: u64 = 16;
pub const CLASS_BEFORE_BLOCK: u64 = 8;

/// The offsets of the control block's 64-bit fields.
pub mod field {
    pub const OUTPUT_USED: u64 = 0;
    pub const OUTPUT_CAPACITY: u64 = 8;
    pub const OUTPUT_START: u64 = 16;
    /// Bytes that the program holds, and the most that it may.
    pub const HEAP_HELD: u64 = 24;
    pub const HEAP_LIMIT: u64 = 32;
    pub const HEAP_USED: u64 = 40;
    pub const HEAP_CAPACITY: u64 = 48;
    pub const HEAP_START: u64 = 56;
    /// Where the heads of the lists of free blocks lie.
    pub const FREE_LISTS: u64 = 64;
}

/// The byte that says what a record of output is. It is written last.
pub const PRINTED: u8 = 1;
pub const ASSERTED: u8 = 2;

/// Code that is compiled for the memory checker reads a *mark* when it uses a variable that it has not
/// set. A mark's name is this, a number, `_` and the variable's name.
pub const UNSET_MARK: &str = "__fermisim_unset_";

/// The variable that `symbol` is the mark of, if it is one.
pub fn unset_variable(symbol: &str) -> Option<&str> {
    let (_, name) = symbol.strip_prefix(UNSET_MARK)?.split_once('_')?;
    name.split('$').next()
}

const HELPERS: &str = concat!(include_str!("write_record.ptx"), include_str!("free_list.ptx"));

struct Service {
    name: &'static str,
    /// Its name in the program's source, for messages.
    spelling: &'static str,
    parameters: usize,
    code: &'static str,
}

const SERVICES: [Service; 4] = [
    Service {
        name: "vprintf",
        spelling: "printf",
        parameters: 2,
        code: include_str!("printf.ptx"),
    },
    Service {
        name: "__assertfail",
        spelling: "assert",
        parameters: 5,
        code: include_str!("assert.ptx"),
    },
    Service { name: "malloc", spelling: "malloc", parameters: 1, code: include_str!("malloc.ptx") },
    Service { name: "free", spelling: "free", parameters: 1, code: include_str!("free.ptx") },
];

/// Whether the simulator supplies the function `name`.
pub fn is_service(name: &str) -> bool {
    SERVICES.iter().any(|service| service.name == name)
}

impl Module {
    /// PTX that, appended to the module's own, defines the services that it declares.
    pub fn missing_services(&self) -> Option<String> {
        let declaration = |service: &Service| match self.ast.names.get(service.name)? {
            &Item::Function(index) => Some(&self.ast.functions[index]).filter(|function| {
                function.body.is_none() && function.parameters.len() == service.parameters
            }),
            Item::Variable(_) => None,
        };
        let first: &Function = SERVICES.iter().find_map(declaration)?;
        let mut text = format!("\n.global .align 8 .b8 {CONTROL_BLOCK}[{CONTROL_BYTES}];\n");
        text += HELPERS;
        text.extend(SERVICES.iter().filter(|s| declaration(s).is_some()).map(|s| s.code));

        let pointer_bytes = if first.parameters[0].bytes == 4 { 4 } else { 8 };
        let constants = [
            ("PTR_BYTES", pointer_bytes),
            ("PTR", 8 * pointer_bytes),
            ("OUTPUT_USED", field::OUTPUT_USED),
            ("OUTPUT_CAPACITY", field::OUTPUT_CAPACITY),
            ("OUTPUT_START", field::OUTPUT_START),
            ("HEAP_HELD", field::HEAP_HELD),
            ("HEAP_LIMIT", field::HEAP_LIMIT),
            ("HEAP_USED", field::HEAP_USED),
            ("HEAP_CAPACITY", field::HEAP_CAPACITY),
            ("HEAP_START", field::HEAP_START),
            ("FREE_LISTS", field::FREE_LISTS),
            ("SIZE_CLASSES", SIZE_CLASSES),
            ("PRINTED", PRINTED.into()),
            ("ASSERTED", ASSERTED.into()),
        ];
        for (name, value) in constants {
            text = text.replace(name, &value.to_string());
        }
        Some(text)
    }

    /// The line from which the text is the driver's, and no longer the program's.
    pub fn first_service_line(&self) -> Option<u32> {
        let &Item::Variable(index) = self.ast.names.get(CONTROL_BLOCK)? else { return None };
        Some(self.ast.variables[index].position.line)
    }

    /// What a program calls the function `name`, if that is a service.
    pub(crate) fn service_spelling(&self, name: &str) -> Option<&'static str> {
        let service = SERVICES.iter().find(|service| service.name == name)?;
        self.ast.names.contains_key(CONTROL_BLOCK).then_some(service.spelling)
    }
}
