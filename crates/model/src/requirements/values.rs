//! The closed lists of values that requirements choose from.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! values {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $wire:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $(#[serde(rename = $wire)] $variant,)*
        }

        impl $name {
            /// As AWS spells it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $wire,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    )*};
}

values! {
    /// Whether types with some trait may, must or must not be chosen.
    Inclusion {
        Included = "included",
        Required = "required",
        Excluded = "excluded",
    }

    CpuManufacturer {
        Intel = "intel",
        Amd = "amd",
        Aws = "amazon-web-services",
        Apple = "apple",
    }

    Generation {
        Current = "current",
        Previous = "previous",
    }

    LocalStorageType {
        Hdd = "hdd",
        Ssd = "ssd",
    }

    AcceleratorType {
        Gpu = "gpu",
        Fpga = "fpga",
        Inference = "inference",
        Media = "media",
    }

    AcceleratorManufacturer {
        Nvidia = "nvidia",
        Amd = "amd",
        Aws = "amazon-web-services",
        Xilinx = "xilinx",
        Habana = "habana",
    }

    AcceleratorName {
        A100 = "a100",
        A10g = "a10g",
        GaudiHl205 = "gaudi-hl-205",
        H100 = "h100",
        Inferentia = "inferentia",
        Inferentia2 = "inferentia2",
        K520 = "k520",
        K80 = "k80",
        L4 = "l4",
        L40s = "l40s",
        M60 = "m60",
        RadeonProV520 = "radeon-pro-v520",
        T4 = "t4",
        T4g = "t4g",
        Trainium = "trainium",
        Trainium2 = "trainium2",
        U30 = "u30",
        V100 = "v100",
        Vu9p = "vu9p",
    }
}

impl Inclusion {
    /// Whether a type that has, or lacks, the trait passes.
    pub fn admits(self, has_trait: bool) -> bool {
        match self {
            Self::Included => true,
            Self::Required => has_trait,
            Self::Excluded => !has_trait,
        }
    }
}
