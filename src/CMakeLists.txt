add_library(texloom STATIC)
add_library(texloom::texloom ALIAS texloom)
target_compile_features(texloom PUBLIC cxx_std_20)
target_include_directories(texloom
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(texloom
  PRIVATE libraries::fast_float libraries::fmt libraries::highway libraries::json libraries::opencl
          libraries::xxhash Threads::Threads ${CMAKE_DL_LIBS})

# Every 64-bit Arm has NEON. This turns off Highway's run-time choice, whose NEON code asks for AES.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  target_compile_definitions(texloom PRIVATE TOOLCHAIN_MISS_SYS_AUXV_H=1)
endif()

# The slowest come first, so that the cores finish together.
add_unit(texloom cpu_simd cpu/*.cpp SIMD EXCEPT "/cpu/median/")
add_unit(texloom cpu_median_simd cpu/median/*.cpp SIMD)
add_unit(texloom gpu gpu/*.cpp)
add_unit(texloom cpu cpu/*.cpp SCALAR)
add_unit(texloom plan core/*.cpp ir/*.cpp median/*.cpp plan/*.cpp)
add_unit(texloom os os/*.cpp)
add_unit(texloom steps steps/*.cpp)
add_unit(texloom api api/*.cpp EXCEPT "/api/pipeline_")
add_unit(texloom text api/pipeline_*.cpp export/*.cpp OPTIONS ${runs_once})
add_unit(texloom check check/*.cpp OPTIONS ${runs_once})
add_subdirectory(camera)
add_subdirectory(median)
include(gpu/codegen/kernels.cmake)

# The C interface. It holds the whole library, since -ltexloom finds it before the static one.
add_library(texloom_c SHARED c/c.cpp)
add_library(texloom::c ALIAS texloom_c)
target_include_directories(texloom_c
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(texloom_c PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,texloom> libraries::fmt)
target_compile_options(texloom_c PRIVATE ${runs_once})
set_target_properties(texloom_c PROPERTIES OUTPUT_NAME texloom EXPORT_NAME c SOVERSION 0)
