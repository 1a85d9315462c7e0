//! A stack, the work that it is given and what goes wrong.
