//! The sizes in which Fargate runs tasks.

use serde::{Deserialize, Serialize};

use crate::Resources;

const GIB: u32 = 1024;

/// CPU units, and the least memory, the most and the step between that go with them, in GiB.
const SIZES: [(u32, u32, u32, u32); 7] = [
    (256, 1, 2, 1),
    (512, 1, 4, 1),
    (1024, 2, 8, 1),
    (2048, 4, 16, 1),
    (4096, 8, 30, 1),
    (8192, 16, 60, 4),
    (16_384, 32, 120, 8),
];

/// A pair of CPU and memory that Fargate offers for Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FargateSize {
    pub cpu: u32,
    pub memory_mib: u32,
}

impl FargateSize {
    const SMALLEST: Self = Self { cpu: 256, memory_mib: 512 };
    pub const LARGEST: Self = Self { cpu: 16_384, memory_mib: 120 * GIB };

    /// The smallest size that holds `needs`; `None` for a task that needs a GPU or is too large.
    pub fn holding(needs: Resources) -> Option<Self> {
        let stepped = SIZES.into_iter().filter_map(|(cpu, least, most, step)| {
            let gib = needs.memory_mib.div_ceil(GIB).next_multiple_of(step).max(least);
            (gib <= most).then(|| Self { cpu, memory_mib: gib * GIB })
        });
        let holds = |size: &Self| needs.gpu == 0 && size.cpu >= needs.cpu && size.memory_mib >= needs.memory_mib;
        [Self::SMALLEST].into_iter().chain(stepped).find(holds)
    }

    /// Why no size holds `needs`.
    pub fn shortfall(needs: Resources) -> String {
        if needs.gpu > 0 {
            return "the task needs a GPU, and Fargate has none".to_owned();
        }
        format!("the task needs {needs}, and Fargate's largest size is {}", Resources::from(Self::LARGEST))
    }
}

impl From<FargateSize> for Resources {
    fn from(size: FargateSize) -> Self {
        Self::new(size.cpu, size.memory_mib)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected pairs are from the table of task sizes in the ECS developer guide.
    #[test]
    fn a_task_is_rounded_up_to_the_next_size_that_fargate_offers() {
        let size = |cpu, mib| FargateSize::holding(Resources::new(cpu, mib)).map(|size| (size.cpu, size.memory_mib));
        assert_eq!(size(0, 128), Some((256, 512)));
        assert_eq!(size(256, 513), Some((256, 1024)));
        assert_eq!(size(256, 2049), Some((512, 3072)));
        assert_eq!(size(1025, 512), Some((2048, 4096)));
        assert_eq!(size(4096, 30 * 1024 + 1), Some((8192, 32 * 1024)));
        assert_eq!(size(1024, 61 * 1024), Some((16_384, 64 * 1024)));
        assert_eq!(size(16_384, 120 * 1024), Some((16_384, 120 * 1024)));
        assert_eq!([size(16_385, 512), size(256, 120 * 1024 + 1), size(256, u32::MAX)], [None; 3]);
        assert_eq!(FargateSize::holding(Resources { gpu: 1, ..Resources::new(256, 512) }), None);
    }
}
