find_package(Eigen3 REQUIRED NO_MODULE NO_CMAKE_FIND_ROOT_PATH)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_custom_target(gradscope_bench)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE gradscope)
  add_dependencies(gradscope_bench bench_${name})
endforeach()

target_link_libraries(bench_kernels PRIVATE Eigen3::Eigen)
if(EMSCRIPTEN)
  target_compile_options(bench_kernels PRIVATE -O3)
  target_link_options(bench_kernels PRIVATE -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB)
  set_target_properties(bench_kernels PROPERTIES SUFFIX .cjs)
endif()
