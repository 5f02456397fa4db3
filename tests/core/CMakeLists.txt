find_package(Catch2 3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

add_executable(gradscope_tests ${sources})
gradscope_batch_sources(gradscope_tests)
target_link_libraries(gradscope_tests PRIVATE gradscope Catch2::Catch2WithMain)
add_test(NAME core COMMAND gradscope_tests)
