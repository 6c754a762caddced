find_package(GTest REQUIRED)

# Tests of single parts, which may include the library's private headers.
add_executable(unit_tests)
add_unit(unit_tests unit unit/*.cpp OPTIONS -O0)
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit_tests PRIVATE texloom libraries::fmt GTest::gmock GTest::gtest_main)
add_test(NAME unit COMMAND unit_tests)

# Most of a test's time passes in the reference and the harness, which are not under test.
set(unchecked -O1 -fno-sanitize=address,undefined)

add_library(reference OBJECT)
add_unit(reference reference reference/*.cpp)
target_compile_options(reference PRIVATE ${unchecked})
target_include_directories(reference PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(reference PUBLIC texloom libraries::fmt)

# The reference behind a C interface, for reference.py. Its copy of the library stays private.
add_library(texloom_reference MODULE)
target_link_libraries(texloom_reference PRIVATE reference)
target_link_options(texloom_reference PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

# The harness of the tests that run on every device, with their main().
add_library(test_support STATIC)
add_unit(test_support support support/*.cpp)
target_compile_options(test_support PRIVATE ${unchecked})
target_include_directories(test_support PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC reference GTest::gmock PRIVATE libraries::highway libraries::json)

# The cases only describe work, so optimising them would cost more time than it saves.
foreach(suite conformance kernels stress)
  add_executable(${suite}_tests)
  add_unit(${suite}_tests ${suite} ${suite}/*.cpp)
  target_compile_options(${suite}_tests PRIVATE -O0)
  target_link_libraries(${suite}_tests PRIVATE test_support)
  add_test(NAME ${suite} COMMAND ${suite}_tests)
endforeach()
target_include_directories(kernels_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
find_package(OpenCL REQUIRED)
target_link_libraries(conformance_tests PRIVATE OpenCL::OpenCL libraries::json)
target_link_libraries(stress_tests PRIVATE ${CMAKE_DL_LIBS})

# The programs that were written against each release. They read image files.
if(TARGET texloom::io)
  file(GLOB releases CONFIGURE_DEPENDS release/*/program.cpp)
endif()
foreach(source IN LISTS releases)
  string(REGEX REPLACE ".*/(.*)/program.cpp" "release_\\1" name ${source})
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE texloom::io)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

enable_language(C)
add_executable(c_program c/program.c)
set_target_properties(c_program PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_program PRIVATE -pedantic-errors)
target_link_libraries(c_program PRIVATE texloom::c)
add_test(NAME c COMMAND c_program cpu auto opencl)

# Runs Metal source on the CPU.
add_library(metal_shaders OBJECT metal/shaders.cpp)
target_compile_options(metal_shaders PRIVATE ${unchecked})
target_compile_definitions(metal_shaders PRIVATE
  METAL_COMPILER="${CMAKE_CXX_COMPILER}" METAL_STANDIN="${CMAKE_CURRENT_SOURCE_DIR}/metal/library")

# Preloaded, it stands in for the Objective-C runtime and for Metal.
add_library(metal_standin SHARED)
add_unit(metal_standin metal_standin metal/runtime/*.cpp)
target_compile_options(metal_standin PRIVATE ${unchecked} -O0)
target_link_libraries(metal_standin PRIVATE metal_shaders ${CMAKE_DL_LIBS})

# Runs exported kernels, and so does not link the library.
add_executable(run_export)
add_unit(run_export export export/*.cpp)
target_compile_options(run_export PRIVATE ${unchecked})
target_link_libraries(run_export PRIVATE metal_shaders libraries::json OpenCL::OpenCL ${CMAKE_DL_LIBS})

# Each file is one libFuzzer program.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_custom_target(fuzzers)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
  foreach(source IN LISTS fuzz_sources)
    cmake_path(GET source STEM name)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name} PRIVATE texloom libraries::fmt -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  endforeach()
  target_link_libraries(map_fuzz PRIVATE reference)
endif()
