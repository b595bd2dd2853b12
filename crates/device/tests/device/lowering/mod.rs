//! The lowering, on the devices that use it. Every kernel here runs on `cpu`, on `cpu` under the sanitiser and on
//! `cuda` if there is one, both as compiled and optimised; and its PTX must pass `ptxas`.

mod assembly;
mod cuda;
mod functions;
mod images;
mod memory;
mod random;
mod sanitiser;
mod subgroups;
mod types;

use std::fmt::Debug;
use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use bytemuck::Pod;
use drypoint_device::shader::{self, Source};
use drypoint_device::{Api, Arguments, Device, Grid, Options, Program};

use crate::{DEVICES, is_ci, open, skip};

const EXTENSIONS: [&str; 15] = [
    "EXT_control_flow_attributes",
    "EXT_null_initializer",
    "EXT_scalar_block_layout",
    "EXT_shader_atomic_float",
    "EXT_shader_atomic_float2",
    "EXT_shader_atomic_int64",
    "EXT_shader_explicit_arithmetic_types",
    "EXT_shader_subgroup_extended_types_int64",
    "KHR_shader_subgroup_arithmetic",
    "KHR_shader_subgroup_ballot",
    "KHR_shader_subgroup_clustered",
    "KHR_shader_subgroup_quad",
    "KHR_shader_subgroup_shuffle",
    "KHR_shader_subgroup_shuffle_relative",
    "KHR_shader_subgroup_vote",
];

fn checked() -> Device {
    Device::open_with(Api::Cpu, &Options { check: true, ..Options::default() }).unwrap()
}

fn unchecked() -> &'static [Device] {
    static OPEN: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let lowering = DEVICES.iter().filter(|info| matches!(info.api, Api::Cpu | Api::Cuda));
        lowering.map(|info| open(info, false)).collect()
    });
    &OPEN
}

/// Compiles `test.comp`, whose first line is the first of `glsl`, with the extensions that these tests use.
fn compile(glsl: &str) -> Program {
    let extensions: String = EXTENSIONS.iter().map(|name| format!("#extension GL_{name} : enable\n")).collect();
    let text = format!("#version 450\n{extensions}#line 1\n{glsl}");
    let options = shader::Options { debug_info: true, cache: None, ..shader::Options::default() };
    Program::compile(&Source::new("test.comp", text), &options).unwrap_or_else(|error| panic!("{error}"))
}

fn optimised(program: &Program) -> Program {
    Program::from_module("optimised", shader::optimize(program.module()).unwrap(), None).unwrap()
}

/// Assembles the program's PTX with the `ptxas` that `PTXAS` names, or else the one on the path.
fn assert_passes_ptxas(program: &Program) {
    let ptx = program.ptx().unwrap();
    let mut command = Command::new(std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into()));
    command.args(["--gpu-name=sm_90", "--warning-as-error", "--output-file=/dev/null", "/dev/stdin"]);
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(ptx.as_bytes()).unwrap();
    match command.stdin(Stdio::from(file)).output() {
        Ok(output) => assert!(output.status.success(), "{}\n{ptx}", String::from_utf8_lossy(&output.stderr)),
        Err(error) if error.kind() == ErrorKind::NotFound && !is_ci() => skip("ptxas, which scripts/test installs"),
        Err(error) => panic!("cannot run ptxas: {error}"),
    }
}

/// A run of a kernel whose binding 0 holds `inputs`, and whose binding 1 starts as `outputs` zeros.
struct Case<'a, Input> {
    program: Program,
    groups: usize,
    inputs: &'a [Input],
    outputs: usize,
}

impl<'a, Input: Pod> Case<'a, Input> {
    fn new(glsl: &str, inputs: &'a [Input], outputs: usize) -> Self {
        Self { program: compile(glsl), groups: 1, inputs, outputs }
    }

    fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    fn run_on<Output: Pod>(&self, device: &Device, program: &Program) -> drypoint_device::Result<Vec<Output>> {
        let (inputs, outputs) = (device.buffer_from(self.inputs)?, device.buffer(self.outputs * size_of::<Output>())?);
        let mut arguments = Arguments::new().set("1", &outputs);
        if program.interface().descriptors().len() > 1 {
            arguments = arguments.set("0", &inputs);
        }
        device.kernel(program)?.run(Grid::groups([self.groups]), &arguments)?;
        outputs.to_vec()
    }

    /// Shows `judge` the outputs of every run but the sanitiser's.
    fn judge_unchecked<Output: Pod>(&self, judge: impl Fn(&[Output])) {
        for program in [&self.program, &optimised(&self.program)] {
            assert_passes_ptxas(program);
            unchecked().iter().for_each(|device| judge(&self.run_on(device, program).unwrap()));
        }
    }

    fn judge<Output: Pod>(&self, judge: impl Fn(&[Output])) {
        self.judge_unchecked(&judge);
        judge(&self.run_on(&checked(), &self.program).unwrap_or_else(|error| panic!("{error}")));
    }

    fn expect<Output: Pod + PartialEq + Debug>(&self, expected: &[Output]) {
        self.judge(|found: &[Output]| assert_eq!(found, expected));
    }
}

/// A kernel in which invocation `i` reads `x = inputs[i]`, runs `setup`, and then writes each of `expressions`.
fn table(input: &str, output: &str, size: usize, setup: &str, expressions: &[impl AsRef<str>]) -> String {
    let count = expressions.len();
    let store = |(place, expression): (usize, &_)| {
        format!("outputs[i * {count} + {place}] = {output}({});\n", AsRef::<str>::as_ref(expression))
    };
    let stores: String = expressions.iter().enumerate().map(store).collect();
    format!(
        "layout(local_size_x = {size}) in;
        layout(binding = 0, scalar) buffer Inputs {{ {input} inputs[]; }};
        layout(binding = 1, scalar) buffer Outputs {{ {output} outputs[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; {input} x = inputs[i]; {setup}\n{stores} }}"
    )
}

/// GLSL expressions of `x`, each beside its value in Rust.
type Rows<'a, Input, Output> = &'a [(&'a str, &'a dyn Fn(Input) -> Output)];

/// Evaluates each row on each input. `types` are GLSL's names of the input and the output.
fn compare<Input: Pod + Debug, Output: Pod + Debug>(
    types: [&str; 2],
    setup: &str,
    inputs: &[Input],
    rows: Rows<'_, Input, Output>,
    agree: impl Fn(Output, Output) -> bool,
) {
    let expressions: Vec<_> = rows.iter().map(|row| row.0).collect();
    let glsl = table(types[0], types[1], inputs.len(), setup, &expressions);
    Case::new(&glsl, inputs, inputs.len() * rows.len()).judge(|outputs: &[Output]| {
        for (&input, found) in inputs.iter().zip(outputs.chunks(rows.len())) {
            for (&found, (expression, truth)) in found.iter().zip(rows) {
                assert!(agree(found, truth(input)), "{expression} at {input:?} is {found:?}, not {:?}", truth(input));
            }
        }
    });
}
