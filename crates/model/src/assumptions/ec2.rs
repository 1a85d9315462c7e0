use crate::Seconds;

super::section! {
    Ec2Assumptions {
        /// How long a new instance is `pending`, which is not billed.
        pending: Seconds = Seconds(5),
    }
}
