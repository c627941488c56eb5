//! What one thread can see: its memory, its calls, and the values of their variables.

use super::scope::Scope;
use super::symbols::{Described, Frame};
use super::value::{Contents, Failure, OPTIMISED_AWAY, Outcome, Value, extend};
use crate::Error;
use fermisim_isa::address_map::{space_of, window_base};
use fermisim_isa::locate::Word;
use fermisim_isa::machine::{Operand, Space, Special};
use fermisim_sim::probe::{PathView, WarpView};
use fermisim_toolchain::description::{Formula, Home, Piece, Step, Variable};

pub const NOT_SET: &str = "<not set yet>";
const SWITCHED_OFF: &str = "<in an inactive lane>";
/// No variable that is larger is in registers.
const MOST_BYTES: u64 = 1 << 16;

/// A call that a thread is in.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub frame: Frame<'a>,
    pub pc: u32,
    /// The local address of its stack frame.
    stack: u32,
    /// Else a function that it has called is using them.
    has_registers: bool,
}

/// The lanes that will run a warp's next operation. A short branch has become a guard on that.
pub fn active_lanes(warp: &WarpView<'_>) -> u32 {
    let op = &warp.kernel.compiled().ops[warp.path.pc as usize];
    let guard = op.guard.filter(|_| op.origin.predicated_for.is_some());
    let set = guard.and_then(|guard| Some((warp.register(guard.predicate)?, guard.negated)));
    let runs = |&lane: &usize| set.is_none_or(|(set, negated)| (set[lane] == 1) != negated);
    warp.path.lanes & (0..32).filter(runs).fold(0, |lanes, lane| lanes | 1 << lane)
}

/// The path that a lane runs or waits on. It has none once it has exited.
pub fn path_of(warp: &WarpView<'_>, lane: usize) -> Option<PathView> {
    let has_lane = |path: &PathView| path.lanes >> lane & 1 == 1;
    Some(warp.path).filter(has_lane).or_else(|| warp.waiting_paths().into_iter().find(has_lane))
}

/// A number on a formula's stack, and its width in bits.
type Sized = (u64, u32);

impl Scope<'_> {
    /// Up to 16 bytes at a generic address.
    pub fn read(&self, address: u64, bytes: u64) -> Outcome<u128> {
        let space = space_of(address);
        let offset = address - u64::from(window_base(space));
        if bytes == 0 || bytes > 8 || !bytes.is_power_of_two() || !address.is_multiple_of(bytes) {
            let byte = |at: u64| self.read(address.wrapping_add(at), 1);
            return (0..bytes).try_rfold(0, |bits, at| Ok(bits << 8 | byte(at)?));
        }
        let unreadable = || Error::input(format!("cannot read {bytes} bytes at {offset:#x}"));
        let bits = if space == Space::Global {
            let bits = self.device.read_global(address, bytes);
            bits.ok_or_else(|| unreadable().help(self.device.describe(address)))
        } else {
            let (warp, lane) = self.thread().map_err(Failure::Absent)?;
            let help = format!("that is outside the thread's {space:?} memory").to_lowercase();
            warp.read(space, lane, offset, bytes).ok_or_else(|| unreadable().help(help))
        };
        bits.map(u128::from).map_err(Failure::Absent)
    }

    /// The thread's calls, the innermost first.
    pub fn calls(&self) -> Vec<Call<'_>> {
        let Some(((warp, lane), symbols)) = self.thread.zip(self.symbols.as_ref()) else {
            return Vec::new();
        };
        let paths = std::iter::successors(path_of(&warp, lane), |&path| warp.caller_of(path));
        let mut calls = Vec::new();
        for (depth, path) in paths.enumerate() {
            // A caller waits just after its call.
            let (pc, stack, has_registers) =
                (path.pc - u32::from(depth > 0), path.frame, depth == 0);
            calls.extend(symbols.frames(pc).into_iter().map(|frame| Call {
                frame,
                pc,
                stack,
                has_registers,
            }));
        }
        calls
    }

    /// The call whose variables are in view.
    pub fn call(&self) -> Option<Call<'_>> {
        self.calls().get(self.frame).copied()
    }

    pub fn variable(&self, call: Call<'_>, variable: &Variable) -> Outcome<Value> {
        let described = call.frame.described.expect("only such a call has variables");
        let symbols = self.symbols.as_ref().expect("a call is in a kernel");
        let reader = Reader { scope: self, call, described };
        let is_own_line = variable.line == call.frame.line.number && !variable.is_argument;
        let contents = match &variable.home {
            _ if variable.line > call.frame.line.number && !variable.is_argument => Err(NOT_SET),
            Home::Fixed(formula) => {
                reader.contents(formula, &[], variable.ty.bytes()).ok_or(OPTIMISED_AWAY)
            }
            Home::Pieces(_) if self.is_switched_off() => Err(SWITCHED_OFF),
            Home::Pieces(_) if symbols.has_passed_a_change(call.pc, call.frame, variable) => {
                Err(OPTIMISED_AWAY)
            }
            Home::Pieces(pieces) => reader.assemble(pieces, variable.ty.bytes()).ok_or(
                if is_own_line && described.description.has_anchors {
                    NOT_SET
                } else {
                    OPTIMISED_AWAY
                },
            ),
        };
        Ok(Value { ty: variable.ty.clone(), contents: contents.map_err(Failure::Missing)? })
    }

    /// Whether the thread stands on the side of a short branch that it has not taken.
    fn is_switched_off(&self) -> bool {
        self.thread
            .is_some_and(|(warp, lane)| (warp.path.lanes & !active_lanes(&warp)) >> lane & 1 == 1)
    }
}

struct Reader<'a> {
    scope: &'a Scope<'a>,
    call: Call<'a>,
    described: Described<'a>,
}

impl Reader<'_> {
    /// A variable of `length` bytes, from as many of its pieces as can be found.
    fn assemble(&self, pieces: &[Piece], length: Option<u64>) -> Option<Contents> {
        let mut bytes =
            vec![None; length.filter(|&length| length <= MOST_BYTES).unwrap_or(0) as usize];
        for piece in pieces {
            let (first, bits) = match piece.bits {
                None if let Some(whole) = self.piece(piece, length) => return Some(whole),
                Some((first, bits)) if (first | bits) % 8 == 0 => (first, bits),
                _ => continue,
            };
            let Some(contents) = self.piece(piece, Some((bits / 8).into())) else { continue };
            let part = bytes.iter_mut().skip(first as usize / 8).take(bits as usize / 8);
            for (at, byte) in (0..).zip(part) {
                *byte = match &contents {
                    Contents::At(address) => {
                        self.scope.read(address + at, 1).ok().map(|bits| bits as u8)
                    }
                    Contents::Bytes(found) => found[at as usize],
                };
            }
        }
        bytes.iter().any(Option::is_some).then_some(Contents::Bytes(bytes))
    }

    fn piece(&self, piece: &Piece, length: Option<u64>) -> Option<Contents> {
        let symbols = self.scope.symbols.as_ref()?;
        let marked = symbols.find(self.call.pc, self.described.instance, piece.number)?;
        let formula = self.described.description.formulas.get(marked.formula as usize)?;
        let operands = marked.operands.iter().map(|words| self.words(words));
        let is_current = |contents: &Contents| match *contents {
            Contents::At(address) if space_of(address) == Space::Local => {
                self.described.description.has_anchors
                    || !symbols.has_passed_a_local_store(self.call.pc)
            }
            _ => true,
        };
        self.contents(formula, &operands.collect::<Option<Vec<_>>>()?, length).filter(is_current)
    }

    fn contents(
        &self,
        formula: &Formula,
        operands: &[u64],
        length: Option<u64>,
    ) -> Option<Contents> {
        let (value, width) = self.run(formula, operands)?;
        if formula.is_address {
            return Some(Contents::At(value));
        }
        let length = length.filter(|&length| length <= (width / 8).into())?;
        Some(Contents::Bytes(value.to_le_bytes().map(Some).get(..length as usize)?.to_vec()))
    }

    fn run(&self, formula: &Formula, operands: &[u64]) -> Option<Sized> {
        let (mut stack, (warp, _)) = (Vec::<Sized>::new(), self.scope.thread?);
        // A conversion names the type that it starts from, and then the one that it leads to.
        let mut is_signed = false;
        for &step in &formula.steps {
            let result = match step {
                Step::Operand(index, width) => (*operands.get(index)?, width),
                Step::Constant(value) => (value, 64),
                Step::Symbol(number) => {
                    let words =
                        self.scope.symbols.as_ref()?.symbol(self.described.instance, number)?;
                    (self.words(&words.map(Word::Operand))?, 64)
                }
                Step::Parameter(number) => {
                    let offset = warp.kernel.compiled().parameters.get(number)?.offset;
                    ((window_base(Space::Param) + offset).into(), 64)
                }
                Step::Load => (self.scope.read(stack.pop()?.0, 8).ok()? as u64, 64),
                Step::Convert(width, to_signed) => {
                    let (value, from) = stack.pop()?;
                    let was_signed = std::mem::replace(&mut is_signed, to_signed);
                    (extend(value.into(), from, was_signed) as u64, width.min(64))
                }
                _ => {
                    let right = stack.pop()?;
                    combine(step, stack.pop()?, right)?
                }
            };
            stack.push(result);
        }
        stack.pop().filter(|_| stack.is_empty())
    }

    /// The number whose low word comes first.
    fn words(&self, words: &[Word]) -> Option<u64> {
        words.iter().try_rfold(0, |value, word| Some(value << 32 | u64::from(self.word(word)?)))
    }

    fn word(&self, word: &Word) -> Option<u32> {
        let (warp, lane) = self.scope.thread?;
        Some(match *word {
            Word::Operand(Operand::Reg(reg)) => {
                self.scope.device.register(&warp, reg, lane).filter(|_| self.call.has_registers)?
            }
            Word::Operand(constant) => warp.constant(constant),
            Word::Special(Special::Thread(axis)) => warp.thread_index(lane)[usize::from(axis)],
            Word::Special(Special::Block(axis)) => warp.block_index[usize::from(axis)],
            Word::Special(Special::Lane) => lane as u32,
            Word::Special(Special::Frame) => self.call.stack,
            Word::Special(_) => return None,
            Word::Load(access, ref address) => {
                let base = if access.space == Space::Frame { self.call.stack } else { 0 };
                let offset =
                    self.word(address)?.wrapping_add(base).wrapping_add_signed(access.offset);
                let bits = warp.read(access.space, lane, offset.into(), access.bytes.into())?;
                extend(bits.into(), 8 * u32::from(access.bytes), access.signed) as u32
            }
            Word::Compute { alu, ref sources, is_high } => {
                let sources: Option<Vec<u32>> =
                    sources.iter().map(|word| self.word(word)).collect();
                (alu.evaluate(&sources?) >> (32 * u32::from(is_high))) as u32
            }
        })
    }
}

/// Arithmetic is as wide as its narrower operand, since constants have no width of their own.
fn combine(step: Step, (a, a_width): Sized, (b, b_width): Sized) -> Option<Sized> {
    let width = a_width.min(b_width);
    let [signed_a, signed_b] = [a, b].map(|value| extend(value.into(), width, true));
    let value = match step {
        Step::Add => a.wrapping_add(b),
        Step::Subtract => a.wrapping_sub(b),
        Step::Multiply => a.wrapping_mul(b),
        Step::Divide => signed_a.checked_div(signed_b)? as u64,
        Step::And => a & b,
        Step::Or => a | b,
        Step::Xor => a ^ b,
        Step::ShiftLeft => a.checked_shl(signed_b.try_into().ok()?)?,
        Step::ShiftRight { is_signed } => {
            extend(a.into(), width, is_signed).checked_shr(signed_b.try_into().ok()?)? as u64
        }
        _ => return None,
    };
    Some((value, width))
}
