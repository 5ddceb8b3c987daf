//! The pipelines of LLVM's passes. They are short, since build time is part of speed.
//!
//! None widens induction variables or duplicates code along branches before vectorisation:
//! the one makes vectors twice as long, and the other hides that values are uniform.

/// What [`bulkhead_kernel_ir::inline::BEFORE`] does to each function.
pub const PROMOTE: &str = "lower-expect,sroa,simplifycfg";

pub const SIMPLIFY: &str = "instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-rotate,licm<allowspeculation>),loop(loop-unroll-full),sroa,early-cse<memssa>";

pub const SPLIT_VECTORS: &str = "scalarizer";

pub const FINISH: &str = "instcombine<no-verify-fixpoint>,simplifycfg,gvn<no-pre;no-load-pre>,sccp,\
    loop-mssa(licm<allowspeculation>),dse,instcombine<no-verify-fixpoint>,adce,simplifycfg";

/// Keeps what one iteration stores and the next loads in a register, as in `x[i] += x[i - 1]`.
pub const FORWARD_STORES: &str = "loop-load-elim";

/// For kernels whose own vectors fill a register, but which also go through them component by component.
pub const JOIN_COMPONENTS: &str = "slp-vectorizer,vector-combine,instcombine<no-verify-fixpoint>";

/// Pieces hand over their values in variables.
pub const AFTER_JOINING: &str = "sroa";

/// Tidies the arithmetic on offsets that private arrays leave.
pub const AFTER_PRIVATE: &str = "early-cse,instcombine<no-verify-fixpoint>,adce";

/// What the analyses require, once the function is reducible.
pub const NORMAL_FORM: &str = "lower-switch,unreachableblockelim,loop-simplify,lcssa";

pub const AFTER_REGIONS: &str = "mem2reg,instsimplify,adce,simplifycfg<no-speculate-blocks>";

pub const UNROLL_MARKED: &str = "loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>,simplifycfg<no-speculate-blocks>";

pub const AFTER_EMISSION: &str = "mem2reg,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,\
    loop-mssa(licm<allowspeculation>),early-cse<memssa>,simplifycfg";

pub const VECTORISE_LOOPS: &str = "simplifycfg<sink-common-insts>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-rotate,simple-loop-unswitch<nontrivial>),loop(indvars),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg";

pub const AFTER_PLAIN_EMISSION: &str = "mem2reg,adce";
