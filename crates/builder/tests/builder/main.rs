//! The builder with the real compiler, directly and through the driver.

mod cache;
mod control_group;
mod guest;
mod ladder;
mod programs;
mod reports;
mod settings;
mod storm;
mod supervision;
mod support;
