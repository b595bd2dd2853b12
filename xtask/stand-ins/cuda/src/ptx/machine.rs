//! Runs a launch: block after block, and within a block one thread at a time, as Volta's independent scheduling allows.

use super::arithmetic::compute;
use super::instruction::{Collective, Instruction, Opcode, Space};
use super::{GLOBAL_VARIABLE_BITS, Launch, Module, Register, SPECIAL_REGISTERS, UNSET, VARIABLE_BITS};
use crate::Fault;
use crate::memory::{Memory, POISON};

const WARP: usize = 32;
/// After this many branches a thread lets the others run, since it may be spinning on one of them.
const TIME_SLICE: u32 = 1 << 12;
/// What a shuffle reads from a lane that takes no part.
const POISON_WORD: u64 = u32::from_le_bytes([POISON; 4]) as u64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    /// At a collective instruction, for the lanes of this mask.
    InWarp(Collective, u32),
    AtBarrier,
    Exited,
}

struct Thread {
    state: State,
    /// The index of the instruction that it is to run, or is waiting at.
    at: usize,
    registers: Vec<u64>,
    locals: Vec<Vec<u8>>,
}

/// The memory that a block's threads share.
struct Spaces<'a> {
    allocations: &'a mut Memory,
    globals: Vec<Vec<u8>>,
    shared: Vec<Vec<u8>>,
    parameter: [Vec<u8>; 1],
}

fn poisoned(sizes: &[usize]) -> Vec<Vec<u8>> {
    sizes.iter().map(|&size| vec![POISON; size]).collect()
}

/// Every place in a grid or a block, with x changing fastest.
fn places([width, height, depth]: [u32; 3]) -> impl DoubleEndedIterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

pub fn run(Launch { module, grid, parameter }: &Launch, allocations: &mut Memory) -> Result<(), Fault> {
    let (globals, parameter) = (module.globals.clone(), [parameter.clone()]);
    let mut spaces = Spaces { allocations, globals, shared: Vec::new(), parameter };
    let new_thread =
        |_| Thread { state: State::Ready, at: 0, registers: Vec::new(), locals: poisoned(&module.local_sizes) };
    let mut threads: Vec<Thread> = places(module.block).map(new_thread).collect();
    for block in places(*grid) {
        spaces.shared = poisoned(&module.shared_sizes);
        for (thread, place) in threads.iter_mut().zip(places(module.block)) {
            (thread.state, thread.at) = (State::Ready, 0);
            thread.locals.iter_mut().for_each(|variable| variable.fill(POISON));
            thread.registers.clear();
            thread.registers.extend([place, block, *grid].as_flattened().iter().map(|&number| u64::from(number)));
            thread.registers.extend(&module.registers[SPECIAL_REGISTERS.len()..]);
        }
        run_block(module, &mut threads, &mut spaces).map_err(|fault| format!("in block {block:?}, {fault}"))?;
    }
    Ok(())
}

fn run_block(module: &Module, threads: &mut [Thread], spaces: &mut Spaces<'_>) -> Result<(), Fault> {
    loop {
        for (index, thread) in threads.iter_mut().enumerate().rev().filter(|(_, it)| it.state == State::Ready) {
            (thread.run(module, spaces))
                .map_err(|fault| format!("thread {index} at `{}`: {fault}", module.lines[thread.at]))?;
        }
        threads.chunks_mut(WARP).try_for_each(|warp| run_collectives(module, warp))?;
        if threads.iter().any(|thread| thread.state == State::Ready) {
            continue;
        }
        if let Some(stuck) = threads.iter().position(|thread| matches!(thread.state, State::InWarp(..))) {
            let line = &module.lines[threads[stuck].at];
            return Err(format!("deadlock: thread {stuck} waits at `{line}` for lanes that wait elsewhere"));
        }
        // A thread that has exited counts as having arrived.
        let mut waiting = threads.iter_mut().filter(|thread| thread.state == State::AtBarrier).peekable();
        let Some(barrier) = waiting.peek().map(|first| first.at) else { return Ok(()) };
        for thread in waiting {
            if thread.at != barrier {
                return Err("threads wait at different barriers".into());
            }
            (thread.state, thread.at) = (State::Ready, barrier + 1);
        }
    }
}

/// Carries out each collective instruction at which all the lanes of the mask that have not exited are waiting.
fn run_collectives(module: &Module, warp: &mut [Thread]) -> Result<(), Fault> {
    for first in 0..warp.len() {
        let (state @ State::InWarp(collective, mask), at) = (warp[first].state, warp[first].at) else { continue };
        let blame = |fault: &str| format!("lane {first} at `{}`: {fault}", module.lines[at]);
        if mask >> first & 1 == 0 || u64::from(mask) >> warp.len() != 0 {
            return Err(blame(&format!("the mask {mask:#x} lacks this lane, or has one that does not exist")));
        }
        let takes_part = |lane: &usize| mask >> lane & 1 != 0 && warp[*lane].state != State::Exited;
        if !(0..warp.len()).filter(takes_part).all(|lane| (warp[lane].state, warp[lane].at) == (state, at)) {
            continue;
        }
        let (lanes, operands): (Vec<usize>, _) =
            ((0..warp.len()).filter(takes_part).collect(), &module.code[at].operands);
        let read = |lane: usize, operand: usize| warp[lane].read(operands[operand]).map_err(|fault| blame(&fault));
        let shuffle = |source: u64| match source as usize % WARP {
            source if lanes.contains(&source) => read(source, 1).map(|value| u64::from(value as u32)),
            _ => Ok(POISON_WORD),
        };
        let results: Result<Vec<u64>, Fault> = match collective {
            Collective::Barrier => Ok(Vec::new()),
            Collective::Ballot => {
                let votes: Result<u64, Fault> = lanes.iter().map(|&lane| Ok(read(lane, 1)? << lane)).sum();
                Ok(vec![votes?; lanes.len()])
            }
            _ if read(first, 3)? != WARP as u64 - 1 => Err(blame("shuffles within segments are not modelled")),
            Collective::ShuffleByIndex => lanes.iter().map(|&lane| shuffle(read(lane, 2)?)).collect(),
            Collective::ShuffleButterfly => lanes.iter().map(|&lane| shuffle(read(lane, 2)? ^ lane as u64)).collect(),
        };
        lanes.iter().zip(results?).for_each(|(&lane, result)| warp[lane].registers[operands[0]] = result);
        lanes.iter().for_each(|&lane| (warp[lane].state, warp[lane].at) = (State::Ready, at + 1));
    }
    Ok(())
}

impl Thread {
    #[inline]
    fn read(&self, register: Register) -> Result<u64, Fault> {
        match self.registers[register] {
            UNSET => Err("it reads a register that was never set".into()),
            value => Ok(value),
        }
    }

    /// Runs until it must wait, or until its time slice ends.
    fn run(&mut self, module: &Module, spaces: &mut Spaces<'_>) -> Result<(), Fault> {
        let mut branches = 0;
        while self.state == State::Ready && branches < TIME_SLICE {
            let instruction = &module.code[self.at];
            if let Some((predicate, wanted)) = instruction.guard
                && (self.read(predicate)? != 0) != wanted
            {
                self.at += 1;
                continue;
            }
            match instruction.opcode {
                Opcode::Branch => (self.at, branches) = (instruction.operands[0], branches + 1),
                Opcode::Exit => self.state = State::Exited,
                Opcode::BlockBarrier => self.state = State::AtBarrier,
                Opcode::Warp(collective) => {
                    let mask = self.read(instruction.operands[instruction.operands.len() - 1])?;
                    self.state = State::InWarp(collective, mask as u32);
                }
                _ => {
                    self.execute(instruction, spaces)?;
                    self.at += 1;
                }
            }
        }
        Ok(())
    }

    /// The values of up to three registers, and then zeros.
    #[inline]
    fn read_all(&self, registers: &[Register]) -> Result<[u64; 3], Fault> {
        let mut values = [0; 3];
        for (value, &register) in values.iter_mut().zip(registers) {
            *value = self.read(register)?;
        }
        Ok(values)
    }

    #[inline]
    fn execute(&mut self, instruction: &Instruction, spaces: &mut Spaces<'_>) -> Result<(), Fault> {
        const WRONG_TYPE: &str = "the operation does not take this type";
        let &Instruction { opcode, ty, flushes, ref operands, .. } = instruction;
        let width = ty.bits as usize / 8;
        match opcode {
            Opcode::Move => self.registers[operands[0]] = ty.wrap(self.read(operands[1])?),
            Opcode::Select => {
                let [yes, no, condition] = self.read_all(&operands[1..])?;
                self.registers[operands[0]] = ty.wrap(if condition != 0 { yes } else { no });
            }
            Opcode::Compute(operation) => {
                let values = self.read_all(&operands[1..])?;
                self.registers[operands[0]] = compute(operation, ty, flushes, values).ok_or(WRONG_TYPE)?;
            }
            Opcode::Load(space) => {
                let mut values = [0; 4];
                let bytes = self.locate(space, instruction, width * operands.len(), spaces)?;
                values.iter_mut().zip(bytes.chunks(width)).for_each(|(value, bytes)| *value = load(bytes));
                operands.iter().zip(values).for_each(|(&register, value)| self.registers[register] = value);
            }
            Opcode::Store(space) => {
                let mut values = [0; 4];
                for (value, &register) in values.iter_mut().zip(operands) {
                    *value = self.read(register)?;
                }
                let bytes = self.locate(space, instruction, width * operands.len(), spaces)?;
                bytes.chunks_mut(width).zip(values).for_each(|(bytes, value)| store(bytes, value));
            }
            Opcode::Atomic(space, operation) => {
                let [first, second, _] = self.read_all(&operands[1..])?;
                let bytes = self.locate(space, instruction, width, spaces)?;
                let old = load(bytes);
                store(bytes, compute(operation, ty, space == Space::Global, [old, first, second]).ok_or(WRONG_TYPE)?);
                self.registers[operands[0]] = old;
            }
            _ => {}
        }
        Ok(())
    }

    /// The bytes that an instruction accesses.
    fn locate<'a>(
        &'a mut self,
        space: Space,
        &Instruction { address: (base, offset), .. }: &Instruction,
        size: usize,
        spaces: &'a mut Spaces<'_>,
    ) -> Result<&'a mut [u8], Fault> {
        let address = self.read(base)?.wrapping_add(offset);
        if !address.is_multiple_of(size as u64) {
            return Err(format!("{size} bytes at {address:#x} are misaligned"));
        }
        let (variables, bits) = match space {
            Space::Global if address >> GLOBAL_VARIABLE_BITS > spaces.globals.len() as u64 => {
                return spaces.allocations.bytes(address, size);
            }
            Space::Global => (&mut spaces.globals[..], GLOBAL_VARIABLE_BITS),
            Space::Shared => (&mut spaces.shared[..], VARIABLE_BITS),
            Space::Local => (&mut self.locals[..], VARIABLE_BITS),
            Space::Parameter => (&mut spaces.parameter[..], VARIABLE_BITS),
        };
        let (number, start) = (((address >> bits) as usize).wrapping_sub(1), address as usize % (1 << bits));
        let bytes = variables.get_mut(number).and_then(|variable| variable.get_mut(start..start + size));
        bytes.ok_or_else(|| format!("{size} bytes at {address:#x} lie in no variable"))
    }
}

fn load(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn store(bytes: &mut [u8], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}
