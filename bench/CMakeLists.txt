file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_custom_target(gradscope_bench)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE gradscope)
  add_dependencies(gradscope_bench bench_${name})
endforeach()
