//! Linux, with glibc, musl or Android's Bionic.

#[cfg(target_os = "android")]
mod bionic;
pub mod c_text;
pub mod channel;
pub mod child;
pub mod clock;
pub mod control_group;
pub mod cores;
pub mod faults;
pub mod files;
pub mod fork;
pub mod library;
pub mod machine;
pub mod pages;
pub mod process;
pub mod signals;
pub mod streams;
pub mod threads;
pub mod topology;
pub mod worker;
