if(TEXLOOM_CLI)
  add_executable(demo demo.cpp demo_scene.cpp)
  target_link_libraries(demo PRIVATE texloom::io libraries::fmt)
endif()

foreach(recipe upsample subtract_mean read_table median undistort)
  add_executable(recipe_${recipe} recipes/${recipe}.cpp)
  target_link_libraries(recipe_${recipe} PRIVATE texloom)
endforeach()

# On native textures. The two for Metal need metal-cpp, so tests/metal builds them.
find_package(OpenCL REQUIRED)
add_executable(recipe_opencl_read_table textures/opencl_read_table.cpp)
target_link_libraries(recipe_opencl_read_table PRIVATE texloom OpenCL::OpenCL)

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart_static)
  foreach(recipe cuda_median cuda_undistort)
    add_executable(recipe_${recipe} textures/${recipe}.cpp)
    target_link_libraries(recipe_${recipe} PRIVATE texloom CUDA::cudart_static)
  endforeach()
endif()
