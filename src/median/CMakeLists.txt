# The CPU back end compiles the networks that the GPU back end generates at run time.
add_executable(write_networks)
add_unit(write_networks write_networks ../tools/write_networks.cpp network*.cpp OPTIONS -O0)
target_include_directories(write_networks PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(write_networks PRIVATE libraries::fmt)

set(networks ${CMAKE_CURRENT_BINARY_DIR}/median_networks.inc)
set(TEXLOOM_WRITE_NETWORKS write_networks CACHE STRING "For a cross build, that program of a native one")
add_custom_command(OUTPUT ${networks} COMMAND ${TEXLOOM_WRITE_NETWORKS} ${networks}
  DEPENDS ${TEXLOOM_WRITE_NETWORKS})
add_custom_target(median_networks DEPENDS ${networks})
add_dependencies(texloom median_networks)
target_include_directories(texloom PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
