file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)

# wasm/src/threads/binary.ts makes the memory, and knows these sizes. A larger start sets off a full garbage
# collection in Node 22 while the module loads.
set(memory_options -sIMPORTED_MEMORY -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=3MB -sMAXIMUM_MEMORY=4GB)

add_executable(gradscope_wasm ${sources})
gradscope_batch_sources(gradscope_wasm)
target_link_libraries(gradscope_wasm PRIVATE gradscope embind)
set_target_properties(gradscope_wasm PROPERTIES
  OUTPUT_NAME core
  SUFFIX .mjs
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/generated
)
target_link_options(gradscope_wasm PRIVATE
  $<IF:$<BOOL:${GRADSCOPE_QUICK_LINK}>,-O1,-Oz>
  # Small functions compress better than the large ones that inlining would make of them.
  $<$<NOT:$<BOOL:${GRADSCOPE_QUICK_LINK}>>:-sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=30>
  --no-entry
  -sMODULARIZE
  -sEXPORT_ES6
  -sENVIRONMENT=web,worker # The module hands over the wasm's bytes itself, so this serves Node too.
  -sDYNAMIC_EXECUTION=0
  -sFILESYSTEM=0
  -sWASM_BIGINT
  ${memory_options}
  -sSTACK_SIZE=1MB
  -sEXPORTED_RUNTIME_METHODS=HEAPU8,wasmTable
  --pre-js=${CMAKE_CURRENT_SOURCE_DIR}/shared-text-decoder.js
)

# See wasm/src/relaxed-simd.ts.
add_executable(gradscope_relaxed ${PROJECT_SOURCE_DIR}/core/kernels/microkernel.cpp)
target_include_directories(gradscope_relaxed PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(gradscope_relaxed PRIVATE -O3 -mrelaxed-simd)
set_target_properties(gradscope_relaxed PROPERTIES
  OUTPUT_NAME relaxed
  SUFFIX .wasm
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/generated
)
target_link_options(gradscope_relaxed PRIVATE --no-entry -sSTANDALONE_WASM ${memory_options})
