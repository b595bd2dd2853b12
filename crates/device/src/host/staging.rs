//! Uploads a job's arrays to the device, and downloads its outputs.

use super::block::Block;
use super::sharing::{self, Conversion, HostRange};
use super::texture::HostTexture;
use super::{Array, Part};
use crate::{ArgumentFault, Arguments, Buffer, Device, Dimension, ParameterKind, Program, Result, Tensor};

/// All that a job gives for one parameter.
enum Plan<'a> {
    Block(Block<'a>),
    HostTexture(HostTexture<'a>),
}

impl<'a> Plan<'a> {
    fn new(device: &Device, program: &'a Program, parts: &[Part<'a>], grid: &[usize]) -> Result<Self> {
        use ParameterKind::*;
        let parameter = &program.interface().parameters()[parts[0].place.parameter];
        let can_be_written = matches!(parameter.kind, Storage | Image | Output);
        if let Some(part) = parts.iter().find(|part| part.output.is_some() && !can_be_written) {
            return Err(ArgumentFault::ReadOnly.of(part.name));
        }
        if parameter.kind == Storage {
            let block = Block::new(program.interface(), parts, grid)?;
            return block.check_fits(device).map(|()| Self::Block(block));
        }
        let picture = match program.is_fragment() && parameter.dimension() == Dimension::D2 {
            true => HostTexture::for_fragment(parameter, parts[0], grid)?,
            false => HostTexture::for_compute(parameter, parts[0], grid)?,
        };
        picture.check_fits(device).map(|()| Self::HostTexture(picture))
    }

    fn size(&self) -> usize {
        match self {
            Self::Block(block) => block.size(),
            Self::HostTexture(picture) => picture.size(),
        }
    }

    fn conversion(&self) -> Option<Conversion<'a>> {
        match self {
            Self::Block(block) => block.conversion(),
            Self::HostTexture(picture) => picture.conversion(),
        }
    }

    fn is_given_whole(&self) -> bool {
        match self {
            Self::Block(block) => block.is_given_whole(),
            Self::HostTexture(picture) => picture.is_given_whole(),
        }
    }
}

/// A parameter's memory on the device.
pub(super) enum Staged<'a> {
    Block(Block<'a>, Buffer),
    HostTexture(HostTexture<'a>, Tensor),
}

impl<'a> Staged<'a> {
    pub fn add_to(&'a self, arguments: Arguments<'a>) -> Arguments<'a> {
        match self {
            Self::Block(block, buffer) => arguments.set(block.name(), buffer),
            Self::HostTexture(picture, tensor) => arguments.set(picture.part.name, tensor),
        }
    }

    /// Each output, with its place among the job's.
    pub fn download(&self) -> Result<Vec<(usize, Array<'static>)>> {
        match self {
            Self::Block(block, buffer) => block.download(buffer),
            Self::HostTexture(picture, tensor) => picture.download(tensor).map(Vec::from_iter),
        }
    }
}

/// Uploads `parts`, which are sorted by parameter. `grid` is the shape of an output that has no other.
pub(super) fn stage<'a>(
    device: &Device,
    program: &'a Program,
    parts: &[Part<'a>],
    grid: &[usize],
    is_in_place: bool,
) -> Result<Vec<Staged<'a>>> {
    let (mut plans, mut ranges) = (Vec::new(), Vec::new());
    for (owner, parts) in parts.chunk_by(|one, other| one.place.parameter == other.place.parameter).enumerate() {
        let plan = Plan::new(device, program, parts, grid)?;
        for (part, array) in parts.iter().filter(|_| is_in_place).filter_map(|part| Some((part, part.input?))) {
            let writes = program.interface().parameters()[part.place.parameter].writes(part.place);
            ranges.push(HostRange {
                name: part.name,
                owner,
                addresses: array.addresses(),
                writes,
                conversion: plan.conversion(),
            });
        }
        plans.push(plan);
    }

    let placements = sharing::placements(plans.len(), &ranges)?;
    let mut buffers = Vec::new();
    for number in 0..plans.len() {
        let tenants = || plans.iter().zip(&placements).filter(|(_, placement)| placement.buffer == number);
        let size = tenants().map(|(plan, placement)| placement.offset.saturating_add(plan.size())).max();
        let words = size.map(|size| size.checked_next_multiple_of(size_of::<u32>()).unwrap_or(size));
        let buffer = words.map(|size| device.workspace().buffer(size)).transpose()?;
        if let Some(buffer) = buffer.as_ref().filter(|_| !tenants().all(|(plan, _)| plan.is_given_whole())) {
            device.once(|commands| commands.fill(buffer, 0))?;
        }
        buffers.push(buffer);
    }

    let upload = |(plan, placement): (Plan<'a>, sharing::Placement)| {
        let shared = buffers[placement.buffer].as_ref().expect("a home has a buffer");
        let buffer = shared.slice(placement.offset..placement.offset + plan.size())?;
        match plan {
            Plan::Block(block) => block.upload(&buffer).map(|()| Staged::Block(block, buffer)),
            Plan::HostTexture(picture) => picture.upload(buffer).map(|tensor| Staged::HostTexture(picture, tensor)),
        }
    };
    plans.into_iter().zip(placements).map(upload).collect()
}
