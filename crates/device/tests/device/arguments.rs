//! Each fault in a call is a typed error that names the argument, and nothing runs.

use drypoint_device::{Argument, ArgumentFault, Arguments, Element, Error, Grid, Number};

use crate::{SAXPY, fails, kernel, with_compute};

#[track_caller]
fn fault(error: Error) -> ArgumentFault {
    match error {
        Error::Argument { fault, .. } => fault,
        other => panic!("not an argument's fault: {other}"),
    }
}

#[test]
fn missing_misspelt_mistyped_and_short_arguments_are_named() {
    with_compute(|device| {
        let (saxpy, x, y) = (kernel(device, SAXPY)?, device.tensor(&[1.0_f32; 4])?, device.tensor(&[1.0_f32; 4])?);
        let (integers, short) = (device.tensor(&[1_i32; 4])?, device.buffer(2)?);
        let refuses =
            |arguments: Arguments<'_>, parts: &[&str]| fault(fails(saxpy.run(Grid::size([4]), &arguments), parts));
        let (no_x, no_a) = (Arguments::new().set("a", 1).set("y", &y), Arguments::new().set("x", &x).set("y", &y));

        assert!(matches!(refuses(no_x.clone(), &["`x` is missing", "float[]"]), ArgumentFault::Missing { .. }));
        assert!(matches!(refuses(no_a.clone(), &["`a` is missing", "float"]), ArgumentFault::Missing { .. }));
        assert!(matches!(refuses(no_x.clone().set("xs", &x), &["`xs`", "x, y, a"]), ArgumentFault::Unknown { .. }));
        assert!(matches!(
            refuses(no_x.clone().set("x", &integers), &["`x`", "int32", "float32"]),
            ArgumentFault::Type { .. }
        ));
        assert_eq!(refuses(no_x.clone().set("x", &short), &["`x`"]), ArgumentFault::Short { needed: 4, found: 2 });
        assert_eq!(refuses(no_x.clone().set("x", &x).set("X", &x), &["`X`"]), ArgumentFault::Repeated);
        refuses(no_x.set("x", 3), &["`x` is 3", "an array for float[]"]);
        refuses(no_a.clone().set("a", [1, 2]), &["`a` is 2 numbers", "float"]);
        refuses(no_a.clone().set("a", &x), &["`a`", "numbers for float"]);
        refuses(no_a.clone().set("a", 1e300), &["`a` is 1e300", "float"]);
        refuses(no_a.set("a", Argument::Bytes(&[0; 2])), &["`a` has 2 bytes", "4"]);
        assert_eq!(y.to_vec::<f32>()?, [1.0; 4]);
        Ok(())
    });
}

#[test]
fn an_empty_or_oversized_grid_names_the_axis_and_the_limit() {
    with_compute(|device| {
        let (saxpy, x) = (kernel(device, SAXPY)?, device.tensor(&[1.0_f32])?);
        let arguments = Arguments::new().set("a", 1).set("x", &x).set("y", &x);
        assert!(matches!(fails(saxpy.run(Grid::size([4, 0]), &arguments), &["4 x 0 x 1"]), Error::EmptyGrid(_)));
        let limit = device.info().limits.group_count[1] as usize;
        let oversized = saxpy.run(Grid::groups([1, limit + 1]), &arguments);
        fails(oversized, &["axis y", &(limit + 1).to_string(), &limit.to_string()]);
        fails(saxpy.run(Grid::size([usize::MAX]), &arguments), &["axis x"]);
        Ok(())
    });
}

#[test]
fn packed_triples_are_not_taken_for_a_vec3_array() {
    with_compute(|device| {
        let (rows, sums) =
            (kernel(device, include_str!("../cases/vec3_rows.comp"))?, device.zeros(Element::F32, &[3])?);
        let points = device.tensor(&(1..=12).map(|i| i as f32).collect::<Vec<_>>())?;
        let run = |shape: &[usize]| {
            rows.run(Grid::groups([3]), &Arguments::new().set("points", &points.reshape(shape)?).set("sums", &sums))
        };
        for packed in [&[4, 3][..], &[12]] {
            assert!(matches!(
                fault(fails(run(packed), &["`points`", "vec3[]", "16", "to 4"])),
                ArgumentFault::Stride { .. }
            ));
        }
        run(&[3, 4])?;
        assert_eq!(sums.to_vec::<f32>()?, [6.0, 18.0, 30.0]);
        Ok(())
    });
}

#[test]
fn shared_member_names_fixed_sizes_and_offsets_are_checked() {
    const SOURCE: &str = "layout(local_size_x = 1) in;
        buffer A { uint data[4]; } a;
        buffer B { uint data[]; } b;
        void main() { b.data[0] = a.data[3]; }";
    with_compute(|device| {
        let (kernel, words) = (kernel(device, SOURCE)?, device.zeros(Element::U32, &[8])?);
        let run =
            |name, a: Argument<'_>| kernel.run(Grid::size([1]), &Arguments::new().set(name, a).set("b.data", &words));
        assert!(matches!(fault(fails(run("data", (&words).into()), &["a, b"])), ArgumentFault::Ambiguous { .. }));
        assert_eq!(
            fault(fails(run("a", (&words.elements(0, 3)?).into()), &["`a`"])),
            ArgumentFault::Short { needed: 16, found: 12 }
        );
        let alignment = device.info().limits.storage_alignment;
        if alignment > 1 {
            let shifted = words.buffer().slice(1..)?;
            assert_eq!(
                fault(fails(run("a", (&shifted).into()), &["`a`"])),
                ArgumentFault::Misaligned { offset: 1, alignment }
            );
        }
        Ok(())
    });
}

#[test]
fn a_number_must_fit_its_type() {
    const SOURCE: &str = "layout(local_size_x = 1) in; uniform uint count; uniform int step; buffer B { ivec2 both; };
        void main() { both = ivec2(count, step); }";
    with_compute(|device| {
        let (kernel, both) = (kernel(device, SOURCE)?, device.zeros(Element::I32, &[2])?);
        let run = |count: &str, step: &str| {
            let [count, step] = [count, step].map(|text| text.parse::<Number>().unwrap());
            kernel.run(Grid::size([1]), &Arguments::new().set("count", count).set("step", step).set("both", &both))
        };
        run("0xffffffff", "-2e3")?;
        assert_eq!(both.to_vec::<i32>()?, [-1, -2000]);
        fails(run("-1", "0"), &["`count` is -1", "uint"]);
        fails(run("1", "2147483648"), &["`step` is 2147483648", "int"]);
        fails(run("0.5", "0"), &["`count` is 0.5"]);
        fails(run("nan", "0"), &["`count` is NaN"]);
        Ok(())
    });
}
