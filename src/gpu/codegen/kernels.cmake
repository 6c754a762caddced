file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS *.cl)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${kernel_files} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
target_sources(texloom PRIVATE ${embedded})
