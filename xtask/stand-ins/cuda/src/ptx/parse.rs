//! From text to a module. It takes one statement, label or brace a line.

use std::collections::HashMap;

use super::instruction::{Instruction, Opcode};
use super::{GLOBAL_VARIABLE_BITS, Module, Register, SPECIAL_REGISTERS, UNSET, VARIABLE_BITS};
use crate::Fault;

/// What a kernel's parameters may take in all.
const MOST_PARAMETER_BYTES: usize = 4096;
/// What a kernel may have unless it asks for more.
const MOST_SHARED_BYTES: usize = 48 << 10;

#[derive(Default)]
struct Parser<'a> {
    module: Module,
    registers: HashMap<&'a str, Register>,
    labels: HashMap<&'a str, usize>,
    /// The index of each branch, and its label.
    branches: Vec<(usize, &'a str)>,
}

impl Module {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let mut parser = Parser::default();
        SPECIAL_REGISTERS.iter().for_each(|name| _ = parser.define(name, 0));
        for line in text.lines().map(|line| line.split("//").next().unwrap_or_default().trim()) {
            parser.line(line.trim_end_matches(';')).ok_or_else(|| format!("`{line}` is not modelled"))?;
        }
        let Parser { mut module, labels, branches, .. } = parser;
        for (branch, label) in branches {
            module.code[branch].operands = vec![*labels.get(label).ok_or(format!("{label} is not defined"))?];
        }
        if module.parameter_size > MOST_PARAMETER_BYTES || module.shared_sizes.iter().sum::<usize>() > MOST_SHARED_BYTES
        {
            return Err("the kernel's parameters or its shared memory are too large".into());
        }
        Ok(module)
    }
}

/// The name and the length in a declaration that ends with `name[length]`.
fn array(declaration: &str) -> Option<(&str, usize)> {
    let (head, tail) = declaration.split_once('[')?;
    Some((head.rsplit(' ').next()?, tail.split_once(']')?.0.parse().ok()?))
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '{', '}']).map(str::trim).filter(|item| !item.is_empty())
}

impl<'a> Parser<'a> {
    fn define(&mut self, name: &'a str, value: u64) -> Register {
        self.registers.insert(name, self.module.registers.len());
        self.module.registers.push(value);
        self.module.registers.len() - 1
    }

    fn line(&mut self, line: &'a str) -> Option<()> {
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        match first {
            "" | "{" | "}" | ".version" | ".target" | ".address_size" | ".reg" | ".pragma" => {}
            ".visible" => {
                let (name, size) = array(rest)?;
                self.module.entry = rest.strip_prefix(".entry ")?.split_once('(')?.0.into();
                self.module.parameter_size = size;
                self.define(name, 1 << VARIABLE_BITS);
            }
            ".reqntid" => {
                let sizes: Option<Vec<u32>> = list(rest).map(|size| size.parse().ok()).collect();
                self.module.block = sizes?.try_into().ok()?;
            }
            ".shared" | ".local" => {
                let (name, size) = array(rest)?;
                let sizes =
                    if first == ".shared" { &mut self.module.shared_sizes } else { &mut self.module.local_sizes };
                sizes.push(size);
                let address = (sizes.len() as u64) << VARIABLE_BITS;
                self.define(name, address);
            }
            ".global" => {
                let bytes: Option<Vec<u8>> = list(rest.split_once('=')?.1).map(|byte| byte.parse().ok()).collect();
                self.module.globals.push(bytes?);
                self.define(array(rest)?.0, (self.module.globals.len() as u64) << GLOBAL_VARIABLE_BITS);
            }
            _ if let Some(label) = line.strip_suffix(':') => {
                self.labels.insert(label, self.module.code.len());
            }
            _ => {
                let instruction = self.instruction(line)?;
                self.module.code.push(instruction);
                self.module.lines.push(line.into());
            }
        }
        Some(())
    }

    fn instruction(&mut self, line: &'a str) -> Option<Instruction> {
        if let Some(guarded) = line.strip_prefix('@') {
            let (predicate, line) = guarded.split_once(' ')?;
            let guard = (self.operand(predicate.trim_start_matches('!'))?, !predicate.starts_with('!'));
            return Some(Instruction { guard: Some(guard), ..self.instruction(line)? });
        }
        let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
        let mut instruction = Instruction::from_mnemonic(mnemonic)?;
        for operand in list(operands) {
            if instruction.opcode == Opcode::Branch {
                self.branches.push((self.module.code.len(), operand));
            } else if let Some(address) = operand.strip_prefix('[') {
                let (base, offset) = address.strip_suffix(']')?.split_once('+')?;
                instruction.address = (self.operand(base)?, offset.parse::<i32>().ok()? as u64);
            } else {
                instruction.operands.push(self.operand(operand)?);
            }
        }
        Some(instruction)
    }

    fn operand(&mut self, text: &'a str) -> Option<Register> {
        let value = match text.get(..2) {
            _ if let Some(&register) = self.registers.get(text) => return Some(register),
            _ if text.starts_with('%') => UNSET,
            Some("0f" | "0d") => u64::from_str_radix(&text[2..], 16).ok()?,
            _ => text.parse::<i64>().ok()? as u64,
        };
        Some(self.define(text, value))
    }
}
