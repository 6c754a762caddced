if(NOT TEXLOOM_CLI)
  message(FATAL_ERROR "The Python package holds the command line, so it needs TEXLOOM_CLI")
endif()

# The toolchain file of a cross build may have described its Python.
if(NOT TARGET Python::Module)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(texloom_python STABLE_ABI NOMINSIZE NB_DOMAIN texloom NB_SUPPRESS_WARNINGS)
add_unit(texloom_python python src/*.cpp)
target_link_libraries(texloom_python PRIVATE texloom texloom_cli libraries::fmt)
foreach(library nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    set_target_properties(${library} PROPERTIES UNITY_BUILD ${TEXLOOM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
if(LINUX)
  # Other extensions in the process may carry their own copies of the same libraries.
  target_link_options(texloom_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

# The build folder holds a whole package, so PYTHONPATH=build/python imports it. Its Python files
# are links, and edits to them need no build.
set(package ${CMAKE_CURRENT_BINARY_DIR}/texloom)
set_target_properties(texloom_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS texloom/*.py texloom/*.pyi texloom/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

install(TARGETS texloom_python LIBRARY DESTINATION texloom COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB notices ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${notices} DESTINATION texloom/licenses/nanobind COMPONENT python EXCLUDE_FROM_ALL)
# Its notice stands at its top.
install(FILES ${NB_DIR}/ext/robin_map/include/tsl/robin_growth_policy.h
  DESTINATION texloom/licenses/robin_map COMPONENT python EXCLUDE_FROM_ALL)
# Those of the compiler's own static libraries.
foreach(notice $ENV{TEXLOOM_RUNTIME_NOTICES})
  cmake_path(GET notice PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  install(FILES ${notice} DESTINATION texloom/licenses/${name} COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
