# Apart from environment.yml, whose Emscripten needs an older LLVM. From version 22, clang-tidy does not walk the
# standard headers, which makes it about three times as fast here.
name: gradscope-linters
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang=22
