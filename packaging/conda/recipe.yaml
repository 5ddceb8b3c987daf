# From the repository's root: rattler-build build --recipe packaging/conda
package:
  name: bulkhead-opencl
  version: 0.1.0

source:
  path: ../..

build:
  skip: not linux
  script:
    - export LLVM_SYS_221_PREFIX="$PREFIX" TREE="${CARGO_TARGET_DIR:-target}/release/tree"
    # The compiler's own target would move Cargo's output.
    - unset CARGO_BUILD_TARGET
    - cargo xtask package tree
    - cp -a "$TREE"/. "$PREFIX"
    - mkdir -p "$PREFIX/etc/OpenCL/vendors"
    - echo "$PREFIX/lib/bulkhead/libbulkhead.so" > "$PREFIX/etc/OpenCL/vendors/bulkhead.icd"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - rust >=1.95
  host:
    - clangdev 22.*
    - llvmdev 22.*
    - spirv-tools
    - zlib
    - zstd-static
  run:
    - ocl-icd
    - ${{ pin_compatible("spirv-tools", upper_bound="x.x") }}
  # These are linked statically.
  ignore_run_exports:
    from_package: [clangdev, llvmdev, zlib, zstd-static]

tests:
  - script:
      - clinfo -l | grep Bulkhead
      - bulkhead run -- bulkhead doctor
    requirements:
      run: [clinfo]

about:
  summary: An OpenCL driver whose compiler runs in another process
  license: (MIT OR Apache-2.0) AND Apache-2.0 WITH LLVM-exception
  license_file: [LICENSE-MIT, LICENSE-APACHE]
