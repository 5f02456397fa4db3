# Eigen is headers only, so the host's copy serves a cross build too.
find_package(Eigen3 REQUIRED NO_MODULE NO_CMAKE_FIND_ROOT_PATH)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.cpp)
file(GLOB_RECURSE elementwise_sources CONFIGURE_DEPENDS ops/elementwise/*.cpp)
list(REMOVE_ITEM sources ${kernel_sources} ${elementwise_sources})

add_library(gradscope STATIC ${sources})
add_library(gradscope::gradscope ALIAS gradscope)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
target_sources(gradscope PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES ${headers})
target_compile_features(gradscope PUBLIC cxx_std_20)
gradscope_batch_sources(gradscope)

# A part of the library whose loops must vectorise, even in the wasm build, where the rest is optimised for size.
function(gradscope_add_hot_part name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O3>)
  target_sources(gradscope PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# Models spend little time in these kernels, so they stay small.
set_source_files_properties(kernels/random.cpp kernels/search.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

# Kernels are not batched: an edit to one should not compile Eigen again for another.
gradscope_add_hot_part(gradscope_kernels ${kernel_sources})
target_link_libraries(gradscope_kernels PRIVATE Eigen3::Eigen)

gradscope_add_hot_part(gradscope_elementwise ${elementwise_sources})
gradscope_batch_sources(gradscope_elementwise)

# No header needs Eigen, so a program that uses the installed library does not either.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gradscope)
install(TARGETS gradscope EXPORT gradscope FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gradscope)
install(EXPORT gradscope NAMESPACE gradscope:: FILE gradscopeConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(gradscopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gradscopeConfigVersion.cmake DESTINATION ${package_folder})
