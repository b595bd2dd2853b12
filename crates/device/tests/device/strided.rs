//! Views with any strides.

use drypoint_device::{Api, Device, Element, Primitive, Result, Strided};

use crate::{on_devices, with_compute};

fn view<T: Primitive>(device: &Device, memory: &[T], shape: &[usize], strides: &[isize]) -> Result<Strided> {
    Strided::new(device.buffer_from(memory)?, T::ELEMENT, shape, strides)
}

#[test]
fn stepped_reversed_transposed_and_broadcast_views_become_dense() {
    with_compute(|device| {
        let dense = |count, shape: &[usize], strides: &[isize]| {
            view(device, &Vec::from_iter(0..count), shape, strides)?.to_dense()?.to_vec::<i32>()
        };
        assert_eq!(dense(9, &[5], &[2])?, [0, 2, 4, 6, 8]);
        assert_eq!(dense(6, &[2, 3], &[3, -1])?, [2, 1, 0, 5, 4, 3]);
        assert_eq!(dense(6, &[3, 1, 2], &[1, 99, 3])?, [0, 3, 1, 4, 2, 5]);
        assert_eq!(dense(2, &[2, 2], &[0, 1])?, [0, 1, 0, 1]);
        assert!(view(device, &[0; 6], &[2, 1, 3], &[3, 0, 1])?.is_dense());
        Ok(())
    });
}

#[test]
fn assigning_leaves_the_gaps_for_every_size_of_element() {
    fn check<T: Primitive + From<u8> + PartialEq + std::fmt::Debug>(device: &Device) -> Result<()> {
        let memory = device.buffer_from(&[9; 5].map(T::from))?;
        Strided::new(memory.clone(), T::ELEMENT, &[3], &[-2])?.assign(&device.tensor(&[1, 2, 3].map(T::from))?)?;
        assert_eq!(memory.to_vec::<T>()?, [3, 9, 2, 9, 1].map(T::from));
        assert!(view(device, &[T::from(0)], &[2], &[0])?.assign(&device.tensor(&[1, 2].map(T::from))?).is_err());
        Ok(())
    }
    on_devices(
        |info| matches!(info.api, Api::Cpu | Api::Cuda),
        |device| check::<u8>(device).and(check::<u16>(device)).and(check::<f32>(device)).and(check::<f64>(device)),
    );
}

#[test]
fn a_second_copy_builds_and_allocates_nothing() {
    with_compute(|device| {
        let view = Strided::new(device.buffer_from(&[1_u32, 2, 3])?, Element::U32, &[2], &[2])?;
        view.to_dense()?.to_vec::<u32>()?;
        let (dense, activity) = drypoint_device::Activity::during(|| view.to_dense());
        assert_eq!([activity.builds, activity.allocations, activity.submissions], [0, 0, 1]);
        assert_eq!(dense?.to_vec::<u32>()?, [1, 3]);
        Ok(())
    });
}
