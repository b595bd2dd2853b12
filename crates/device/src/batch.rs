//! A list of commands, with barriers where they depend on one another.

use std::collections::HashMap;
use std::sync::Arc;

use drypoint_spirv::Access;

use crate::backend::{Command, Dispatch, Image, Resource, TexelCopy, TextureCommand};
use crate::handle::Handle;
use crate::memory::{Memory, Span};

/// The number of a run of commands between two barriers, counting from 1.
type Epoch = u32;

/// The last epochs in which an object was accessed, or zero for never.
#[derive(Clone, Copy, Default)]
struct LastAccess {
    read: Epoch,
    written: Epoch,
}

/// Commands for one submission, and all that they use.
#[derive(Default)]
pub(crate) struct Batch {
    pub commands: Vec<Command>,
    /// The allocations that the commands use, without duplicates.
    pub memories: Vec<Arc<Memory>>,
    /// The objects that must outlive a submission, without duplicates.
    pub handles: Arc<Vec<Handle>>,
    touched: HashMap<usize, LastAccess>,
    barriers: Epoch,
}

/// One object that a command uses.
struct Use<'a> {
    handle: &'a Handle,
    memory: Option<&'a Arc<Memory>>,
    access: Access,
}

impl<'a> Use<'a> {
    fn buffer(span: &'a Span, access: Access) -> Self {
        Self { handle: &span.memory.handle, memory: Some(&span.memory), access }
    }

    fn object(handle: &'a Handle, access: Access) -> Self {
        Self { handle, memory: None, access }
    }
}

impl Batch {
    pub fn copy(&mut self, from: Span, to: Span) {
        if from.size > 0 {
            self.prepare(&[Use::buffer(&from, Access::READ), Use::buffer(&to, Access::WRITE)]);
            self.commands.push(Command::Copy { from, to });
        }
    }

    pub fn fill(&mut self, to: Span, word: u32) {
        if to.size > 0 {
            self.prepare(&[Use::buffer(&to, Access::WRITE)]);
            self.commands.push(Command::Fill { to, word });
        }
    }

    /// Adds copies between two allocations, which need no barriers among them.
    fn copy_runs(&mut self, runs: impl Iterator<Item = (Span, Span)>) {
        for (index, (from, to)) in runs.filter(|(from, _)| from.size > 0).enumerate() {
            if index == 0 { self.copy(from, to) } else { self.commands.push(Command::Copy { from, to }) }
        }
    }

    pub fn upload(&mut self, copy: TexelCopy) {
        if let Some(texels) = &copy.image.texels {
            self.copy_runs(copy.runs(texels).map(|(texels, buffer)| (buffer, texels)));
        } else if copy.buffer.size > 0 {
            self.prepare(&[Use::buffer(&copy.buffer, Access::READ), Use::object(&copy.image.handle, Access::WRITE)]);
            self.commands.push(Command::Texture(TextureCommand::Upload(copy)));
        }
    }

    pub fn download(&mut self, copy: TexelCopy) {
        if let Some(texels) = &copy.image.texels {
            self.copy_runs(copy.runs(texels));
        } else if copy.buffer.size > 0 {
            self.prepare(&[Use::buffer(&copy.buffer, Access::WRITE), Use::object(&copy.image.handle, Access::READ)]);
            self.commands.push(Command::Texture(TextureCommand::Download(copy)));
        }
    }

    /// Adds a compute kernel, or a fragment kernel with its target, and returns the command's index. `accesses` says
    /// what the kernel does with each resource.
    pub fn dispatch(
        &mut self,
        dispatch: Dispatch,
        accesses: impl Iterator<Item = Access>,
        target: Option<Arc<Image>>,
    ) -> usize {
        let resources = dispatch.resources.iter().zip(accesses).flat_map(|(resource, access)| match resource {
            Resource::Buffer(span) => [Some(Use::buffer(span, access)), None],
            Resource::Texture(image, _) => [
                Some(Use::object(&image.handle, access)),
                image.texels.as_ref().map(|texels| Use::buffer(texels, access)),
            ],
            Resource::Sampler(_) | Resource::Values(_) => [None, None],
        });
        let drawn = target.iter().map(|image| Use::object(&image.handle, Access::WRITE));
        self.prepare(
            &resources
                .flatten()
                .chain(drawn)
                .chain([Use::object(&dispatch.pipeline, Access::NONE)])
                .collect::<Vec<_>>(),
        );
        self.commands.push(match target {
            Some(image) => Command::Texture(TextureCommand::Draw(dispatch, image)),
            None => Command::Dispatch(dispatch),
        });
        self.commands.len() - 1
    }

    /// The push constants of the kernel that [`dispatch`](Self::dispatch) put at `index`.
    pub fn push_constants(&mut self, index: usize) -> &mut [u8] {
        match &mut self.commands[index] {
            Command::Dispatch(dispatch) | Command::Texture(TextureCommand::Draw(dispatch, _)) => {
                &mut dispatch.push_constants
            }
            _ => &mut [],
        }
    }

    /// The values that the kernel at `index` was given for a descriptor, if they travel with it.
    pub fn values(&mut self, index: usize, descriptor: usize) -> Option<&mut [u8]> {
        match &mut self.commands[index] {
            Command::Dispatch(dispatch) | Command::Texture(TextureCommand::Draw(dispatch, _)) => {
                match dispatch.resources.get_mut(descriptor) {
                    Some(Resource::Values(bytes)) => Some(bytes),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Records what the next command uses. Inserts a barrier before it if it conflicts with any command since the last
    /// barrier.
    fn prepare(&mut self, uses: &[Use<'_>]) {
        let conflicts = |used: &Use<'_>| {
            let earlier = self.touched.get(&used.handle.identity()).copied().unwrap_or_default();
            earlier.written > self.barriers || (used.access.write && earlier.read > self.barriers)
        };
        if uses.iter().any(conflicts) {
            self.commands.push(Command::Barrier);
            self.barriers += 1;
        }
        for used in uses {
            let touched = self.touched.entry(used.handle.identity()).or_insert_with(|| {
                Arc::make_mut(&mut self.handles).push(used.handle.clone());
                self.memories.extend(used.memory.cloned());
                LastAccess::default()
            });
            *(if used.access.write { &mut touched.written } else { &mut touched.read }) = self.barriers + 1;
        }
    }
}
