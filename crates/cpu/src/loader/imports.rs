//! The functions that LLVM's code may call in place of an instruction.

macro_rules! imports {
    ($($name:ident)*) => {
        // Only the addresses are taken, so the types do not matter.
        #[allow(clashing_extern_declarations)]
        unsafe extern "C" {
            $(fn $name();)*
        }

        pub fn find(name: &str) -> Option<usize> {
            match name {
                $(stringify!($name) => Some($name as *const () as usize),)*
                _ => None,
            }
        }
    };
}

imports! {
    memcpy memmove memset memcmp bcmp
    fma fmaf fmod fmodf sqrt sqrtf fmin fminf fmax fmaxf ldexp ldexpf frexp frexpf
    floor floorf ceil ceilf trunc truncf round roundf rint rintf nearbyint nearbyintf
    exp expf exp2 exp2f log logf log2 log2f log10 log10f pow powf sin sinf cos cosf sincos sincosf
    __extendhfsf2 __extendhfdf2 __truncsfhf2 __truncdfhf2 __powisf2 __powidf2
    __divti3 __udivti3 __modti3 __umodti3 __multi3 __muloti4 __ashlti3 __ashrti3 __lshrti3
    __floattisf __floattidf __floatuntisf __floatuntidf __fixsfti __fixdfti __fixunssfti __fixunsdfti
    __addtf3 __subtf3 __multf3 __divtf3 __eqtf2 __netf2 __lttf2 __letf2 __gttf2 __getf2 __unordtf2
    __extendhftf2 __extendsftf2 __extenddftf2 __trunctfhf2 __trunctfsf2 __trunctfdf2
    __floatsitf __floatditf __floattitf __floatunsitf __floatunditf __floatuntitf
    __fixtfsi __fixtfdi __fixtfti __fixunstfsi __fixunstfdi __fixunstfti
}
