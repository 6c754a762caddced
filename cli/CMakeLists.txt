# A library, so that the Python package can offer the same command.
add_library(texloom_cli STATIC)
add_unit(texloom_cli cli *.cpp EXCEPT "/(main|arguments|system)\\.cpp$" OPTIONS ${runs_once})
# Optimising CLI11 takes longer than all the rest, and would speed up one short parse.
add_unit(texloom_cli arguments arguments.cpp OPTIONS -O0)
add_unit(texloom_cli system system.cpp)
target_include_directories(texloom_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(texloom_cli
  PRIVATE texloom::io libraries::cli11 libraries::fast_float libraries::fmt Threads::Threads)

add_executable(texloom_program main.cpp)
target_link_libraries(texloom_program PRIVATE texloom_cli)
if(WIN32)
  target_link_options(texloom_program PRIVATE -municode)
endif()
set_target_properties(texloom_program PROPERTIES
  OUTPUT_NAME texloom RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
