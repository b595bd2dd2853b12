//! Which device a call that returns an array or a tensor works on.

use drypoint_device::{Api, DeviceId, Error, Selector};

/// Where the result of drawing, or of making masks, will be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultPlace {
    /// In host memory.
    Host,
    /// In a new tensor.
    NewTensor,
    /// In the caller's tensor on this device.
    Tensor(DeviceId),
}

impl ResultPlace {
    /// Returns the device to open, given the one that the caller `named`, or `None` if no device is needed.
    ///
    /// Unless a device is named, a result is made where it will be stored. So `auto` opens no driver for a result in
    /// host memory, which would make the process unsafe to fork.
    pub fn device(self, named: Selector) -> Result<Option<Selector>, Error> {
        match (self, named) {
            (Self::Host, Selector::Device(id)) if has_engine(id) => Ok(Some(named)),
            (Self::Host, _) => Ok(None),
            (Self::NewTensor, _) => Ok(Some(named)),
            (Self::Tensor(own), Selector::Device(id)) if id != own => Err(Error::Mismatch {
                what: "the device of the output",
                expected: id.to_string(),
                found: own.to_string(),
            }),
            (Self::Tensor(own), _) => Ok(Some(own.into())),
        }
    }
}

/// Whether the compute engine draws for a device. For `cpu` the CPU engine does, which is far faster than interpreting.
pub fn has_engine(device: DeviceId) -> bool {
    device.api != Api::Cpu
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_made_where_it_is_to_lie_unless_a_device_is_named() {
        let on_second_gpu = ResultPlace::Tensor(DeviceId { api: Api::Cuda, index: 1 });
        for (place, named, expected) in [
            (ResultPlace::Host, "auto", None),
            (ResultPlace::Host, "cpu:0", None),
            (ResultPlace::Host, "gl", Some("gl:0")),
            (ResultPlace::NewTensor, "auto", Some("auto")),
            (ResultPlace::NewTensor, "cpu", Some("cpu:0")),
            (on_second_gpu, "auto", Some("cuda:1")),
        ] {
            let chosen = place.device(named.parse().unwrap()).unwrap();
            assert_eq!(chosen.map(|selector| selector.to_string()).as_deref(), expected);
        }
        let refusal = on_second_gpu.device(Api::Cuda.into()).unwrap_err();
        assert_eq!(refusal.to_string(), "the device of the output is cuda:1, and must be cuda:0");
    }
}
