//! Buffers, tensors, pinned memory and the workspace.

use drypoint_device::{Element, Error, f16};

use crate::{fails, on_every_device, open};

fn random_bytes(random: &mut fastrand::Rng, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    random.fill(&mut bytes);
    bytes
}

#[test]
fn any_size_comes_back_as_it_went() {
    let data = random_bytes(&mut fastrand::Rng::with_seed(1), (21 << 20) + 3);
    on_every_device(|device| {
        for size in [0, 1, 7, 4096, 65_537, data.len()] {
            assert!(device.buffer_from(&data[..size])?.to_vec::<u8>()? == data[..size], "{size} bytes");
        }
        Ok(())
    });
}

#[test]
fn new_memory_is_zeros_whatever_was_there() {
    on_every_device(|device| {
        for size in [3, 100_001] {
            drop(device.buffer_from(&vec![0xff_u8; size])?);
            assert!(device.buffer(size)?.to_vec::<u8>()? == vec![0; size]);
            assert!(device.pinned(size)?.to_vec::<u8>()? == vec![0; size]);
        }
        Ok(())
    });
}

#[test]
fn random_partial_copies_match_a_model() {
    const SIZE: usize = 150_000;
    on_every_device(|device| {
        let mut random = fastrand::Rng::with_seed(2);
        let buffers = [device.buffer(SIZE)?, device.buffer(SIZE)?, device.pinned(SIZE)?];
        let mut models = [vec![0_u8; SIZE], vec![0; SIZE], vec![0; SIZE]];
        for _ in 0..300 {
            let size = random.usize(..=SIZE) >> random.u32(..12);
            let [(from, start), (to, offset)] = [(); 2].map(|()| (random.usize(..3), random.usize(..=SIZE - size)));
            match random.u32(..4) {
                0 => {
                    let bytes = random_bytes(&mut random, size);
                    buffers[to].write(offset, &bytes)?;
                    models[to][offset..][..size].copy_from_slice(&bytes);
                }
                1 => {
                    let mut bytes = vec![0; size];
                    buffers[from].read(start, &mut bytes)?;
                    assert!(bytes == models[from][start..][..size]);
                }
                2 => {
                    let (words, word) = (offset / 4 * 4..offset / 4 * 4 + size / 4 * 4, random.u32(..));
                    let mut commands = device.commands();
                    commands.fill(&buffers[to].slice(words.clone())?, word)?;
                    commands.submit()?;
                    models[to][words].as_chunks_mut().0.fill(word.to_ne_bytes());
                }
                _ => {
                    buffers[to].slice(offset..offset + size)?.copy_from(&buffers[from].slice(start..start + size)?)?;
                    let moved = models[from][start..][..size].to_vec();
                    models[to][offset..][..size].copy_from_slice(&moved);
                }
            }
        }
        buffers.iter().zip(models).try_for_each(|(buffer, model)| buffer.map(|bytes| assert!(bytes == model)))
    });
}

#[test]
fn tensors_keep_their_type_and_shape() {
    on_every_device(|device| {
        let tensor = device.tensor(&[1_i16, 2, 3, 4, 5, 6])?.reshape(&[2, 3])?;
        assert_eq!((tensor.element(), tensor.shape()), (Element::I16, &[2, 3][..]));
        tensor.write(4, &[-5_i16])?;
        tensor.elements(0, 2)?.copy_from(&tensor.elements(4, 2)?)?;
        let mut middle = [0_i16; 2];
        tensor.read(1, &mut middle)?;
        assert_eq!((middle, tensor.to_vec::<i16>()?), ([6, 3], vec![-5, 6, 3, 4, -5, 6]));
        fails(tensor.to_vec::<f16>(), &["float16", "int16"]);
        fails(tensor.reshape(&[4, 2]), &["12", "16", "[4, 2]"]);
        fails(tensor.write(5, &[0_i16; 2]), &["elements 5..7", "the 6"]);
        Ok(())
    });
}

#[test]
fn a_copy_out_of_range_names_the_range_and_the_size() {
    on_every_device(|device| {
        let buffer = device.buffer_from(&[7_u8; 16])?;
        assert!(matches!(fails(buffer.write(13, &[0_u32]), &["bytes 13..17", "the 16"]), Error::OutOfRange { .. }));
        fails(buffer.read(usize::MAX, &mut [0_u8; 2]), &["the 16"]);
        fails(buffer.slice(8..)?.slice(4..9), &["bytes 4..9", "the 8"]);
        fails(buffer.copy_from(&device.buffer(20)?), &["20", "16 bytes"]);
        fails(device.commands().fill(&buffer.slice(2..6)?, 0), &["2..6", "whole words"]);
        assert_eq!(buffer.to_vec::<u8>()?, [7; 16]);
        Ok(())
    });
}

#[test]
fn an_allocation_past_the_limit_names_both_and_harms_nothing() {
    on_every_device(|device| {
        let limit = device.info().limits.buffer_size.to_string();
        assert!(matches!(fails(device.buffer(usize::MAX), &[&usize::MAX.to_string(), &limit]), Error::Limit { .. }));
        fails(device.zeros(Element::F64, &[1 << 40, 1 << 40]), &[&limit]);
        fails(device.workspace().buffer(usize::MAX - 1), &[&limit]);
        assert_eq!(device.tensor(&[5_u32])?.to_vec::<u32>()?, [5]);
        Ok(())
    });
}

#[test]
fn mapping_shows_finished_work_and_shuts_the_device_out() {
    on_every_device(|device| {
        let (source, pinned) = (device.buffer_from(&[1_u8, 2, 3, 4])?, device.pinned(4)?);
        pinned.copy_from(&source)?;
        pinned.map_mut(|bytes| {
            assert_eq!(bytes, [1, 2, 3, 4]);
            bytes.reverse();
            // Old versions of OpenGL, and ANGLE, show a copy.
            if device.info().compute && !device.info().name.starts_with("ANGLE") {
                assert!(matches!(pinned.copy_from(&source), Err(Error::Mapped)));
                assert!(matches!(pinned.map(|_| ()), Err(Error::Mapped)));
            }
        })?;
        source.copy_from(&pinned)?;
        assert_eq!(source.to_vec::<u8>()?, [4, 3, 2, 1]);
        Ok(())
    });
}

#[test]
fn a_steady_loop_allocates_nothing() {
    on_every_device(|device| {
        let workspace = device.workspace();
        for round in 0..50_u32 {
            let (first, second) = (workspace.tensor(Element::U32, &[1000])?, workspace.buffer(4000)?);
            let varying = workspace.buffer(99_000 + round as usize)?;
            first.write(0, &[round; 1000])?;
            second.copy_from(first.buffer())?;
            varying.slice(..4000)?.copy_from(&second)?;
            assert_eq!(varying.slice(3996..4000)?.to_vec::<u32>()?, [round]);
        }
        assert_eq!(workspace.allocations(), 3);
        assert!(workspace.idle_bytes() >= 107_000);
        workspace.trim();
        assert_eq!(workspace.idle_bytes(), 0);
        Ok(())
    });
}

#[test]
fn memory_of_another_device_is_refused() {
    on_every_device(|device| {
        let other = open(device.info(), false);
        assert!(matches!(device.buffer(4)?.copy_from(&other.buffer(4)?), Err(Error::WrongDevice(_))));
        Ok(())
    });
}
