# The toolchain file of scripts/cross-wheel, whose environment names the system and its compilers.
set(CMAKE_SYSTEM_NAME $ENV{CROSS_SYSTEM})
set(CMAKE_SYSTEM_PROCESSOR $ENV{CROSS_PROCESSOR})
set(CMAKE_FIND_ROOT_PATH ${CMAKE_PREFIX_PATH})
foreach(kind LIBRARY INCLUDE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
if(DEFINED ENV{AR})
  set(CMAKE_AR $ENV{AR} CACHE FILEPATH "")
  set(CMAKE_RANLIB $ENV{RANLIB} CACHE FILEPATH "")
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # libtiff would look for it among the libraries that are built.
  set(CMath_LIBRARY m CACHE STRING "")
elseif(CMAKE_SYSTEM_NAME STREQUAL Darwin)
  set(CMAKE_MODULE_LINKER_FLAGS_INIT "-undefined dynamic_lookup")
endif()
# Nothing that is built here has a name to change.
set(CMAKE_INSTALL_NAME_TOOL true CACHE FILEPATH "")

# FindPython would describe the Python that runs the build.
if(SKBUILD AND NOT TARGET Python::Module)
  set(Python_VERSION 3.12)
  set(Python_INTERPRETER_ID Python)
  set(Python_SOSABI "")
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Windows)
    set(Python_SOSABI abi3)
  endif()
  set(Python_INCLUDE_DIRS $ENV{CROSS_PYTHON_HEADERS})
  add_executable(Python::Interpreter IMPORTED)
  foreach(target Module SABIModule)
    add_library(Python::${target} INTERFACE IMPORTED)
    set_target_properties(Python::${target} PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES ${Python_INCLUDE_DIRS}
      INTERFACE_LINK_LIBRARIES "$ENV{CROSS_PYTHON_LIBRARY}")
  endforeach()
endif()
