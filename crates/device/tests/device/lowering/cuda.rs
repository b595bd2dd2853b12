//! Sharing memory with other CUDA libraries. A second `cuda` device, with a stream of its own, stands in for one.

#![allow(unsafe_code)]

use std::sync::Arc;

use drypoint_device::{Api, Arguments, Device, Grid};

use crate::{fails, kernel, on_devices, open};

#[test]
fn a_kernel_works_in_place_on_borrowed_memory_in_stream_order() {
    on_devices(
        |info| info.api == Api::Cuda,
        |device| {
            let lender = open(device.info(), false);
            let (ours, theirs) = (device.cuda()?, lender.cuda()?);
            let lent = Arc::new(lender.buffer_from(&[9u32, 1, 2, 3, 4])?);
            let address = theirs.export(&lent)?;
            // SAFETY: the buffer owns these bytes, and its device's stream outlives this test's use of it.
            unsafe {
                let [borrowed, askew] = [4, 2].map(|skip| ours.borrow(address + skip, 16, lent.clone()).unwrap());
                let double = kernel(device, "buffer Data { uvec4 data; }; void main() { data *= 2u; }")?;
                ours.wait_for(theirs.stream())?;
                double.run(Grid::groups([1]), &Arguments::new().set("data", &borrowed))?;
                fails(double.run(Grid::groups([1]), &Arguments::new().set("data", &askew)), &["data", "multiple of 4"]);
                ours.hand_to(theirs.stream())?;
            }
            assert_eq!(lent.to_vec::<u32>()?, [9, 2, 4, 6, 8]);
            device.wait()?;
            assert_eq!(Arc::strong_count(&lent), 1);
            Ok(())
        },
    );
}

#[test]
fn other_devices_have_no_cuda_memory() {
    fails(Device::open("cpu").unwrap().cuda().map(drop), &["CUDA memory"]);
}
