name: gradscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - emscripten=3.1.58
  - clangxx=19
  - eigen=5.0.1
  - catch2=3
  - nodejs=22
  - python=3.12
  - cmake
  - ninja
