# library(NAME ...) makes the target libraries::NAME from the system's copy, or else builds one.
#
#   HEADER, HAS  A header, and a regular expression that it matches from the oldest usable version on.
#   LINKS        The names of its binaries. Without any, it is only headers.
#   SOURCE       Its source release, as a path in Debian's pool, with SHA256. SNAPSHOT is the SHA-1
#                under which Debian keeps that file for good.
#   NOTICES      The files there that must go with a copy.
#   PROJECT      The folder of its CMake project, if not the top one; OPTIONS are for that.
#   USES, ALSO, STATIC  What a static copy needs: earlier libraries, more binaries, and definitions.

option(TEXLOOM_BUNDLE "Build every library from its source, even if the system has it" OFF)
set(TEXLOOM_SOURCES "$ENV{TEXLOOM_SOURCES}" CACHE PATH "Holds source releases, to spare their download")
set(bundle ${PROJECT_BINARY_DIR}/libraries)
# For the installed package, whose programs link the same binaries.
set_property(GLOBAL PROPERTY texloom_imports "")

function(header_is_usable result folder)
  file(READ ${folder}/${library_HEADER} text)
  if(library_HAS AND NOT text MATCHES "${library_HAS}")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(fetch_source name folder)
  cmake_path(GET library_SOURCE FILENAME file)
  set(archive ${TEXLOOM_SOURCES}/${file})
  if(NOT TEXLOOM_SOURCES OR NOT EXISTS ${archive})
    set(archive ${bundle}/downloads/${file})
    foreach(url https://deb.debian.org/debian/pool/main/${library_SOURCE}
                https://snapshot.debian.org/file/${library_SNAPSHOT})
      file(DOWNLOAD ${url} ${archive} STATUS status INACTIVITY_TIMEOUT 60 TLS_VERIFY ON)
      if(status MATCHES "^0;")
        break()
      endif()
    endforeach()
    if(NOT status MATCHES "^0;")
      message(FATAL_ERROR "${name} is not installed, and its source cannot be downloaded (${status}). "
                          "Install it, or put ${file} in a folder that TEXLOOM_SOURCES names.")
    endif()
  endif()
  file(SHA256 ${archive} checksum)
  if(NOT checksum STREQUAL library_SHA256)
    message(FATAL_ERROR "${archive} has the SHA-256 ${checksum}, and not ${library_SHA256}")
  endif()
  file(REMOVE_RECURSE ${folder} ${folder}.unpacked)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder}.unpacked)
  file(GLOB top ${folder}.unpacked/*)
  file(RENAME ${top} ${folder})
endfunction()

function(run_for_library name)
  execute_process(COMMAND ${CMAKE_COMMAND} ${ARGN}
    RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(failed)
    message(FATAL_ERROR "Building ${name} failed:\n${log}")
  endif()
endfunction()

function(build_source name folder)
  enable_language(C)
  set(options ${library_OPTIONS} SOURCE=${folder} BUILD_SHARED_LIBS=OFF BUILD_TESTING=OFF
    CMAKE_BUILD_TYPE=Release CMAKE_POSITION_INDEPENDENT_CODE=ON CMAKE_POLICY_VERSION_MINIMUM=3.5
    CMAKE_INSTALL_PREFIX=${bundle} CMAKE_INSTALL_LIBDIR:STRING=lib CMAKE_PREFIX_PATH=${bundle})
  foreach(variable TOOLCHAIN_FILE MAKE_PROGRAM C_COMPILER CXX_COMPILER C_COMPILER_LAUNCHER
                   CXX_COMPILER_LAUNCHER CXX_FLAGS SYSROOT OSX_ARCHITECTURES OSX_DEPLOYMENT_TARGET)
    if(CMAKE_${variable})
      list(APPEND options "CMAKE_${variable}=${CMAKE_${variable}}")
    endif()
  endforeach()
  list(TRANSFORM options PREPEND -D)
  cmake_path(APPEND folder ${library_PROJECT} OUTPUT_VARIABLE project)
  file(REMOVE_RECURSE ${folder}.build)
  run_for_library(${name} -S ${project} -B ${folder}.build -G ${CMAKE_GENERATOR} ${options})
  run_for_library(${name} --build ${folder}.build --config Release --target install)
endfunction()

function(library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "HEADER;HAS;SOURCE;SHA256;SNAPSHOT;PROJECT"
    "LINKS;NOTICES;OPTIONS;USES;ALSO;STATIC")
  set(binaries "")
  if(NOT TEXLOOM_BUNDLE)
    find_path(headers ${library_HEADER} VALIDATOR header_is_usable NO_CACHE)
    foreach(link IN LISTS library_LINKS)
      find_library(${link}_binary ${link} NO_CACHE)
      list(APPEND binaries ${${link}_binary})
    endforeach()
  endif()
  add_library(libraries::${name} INTERFACE IMPORTED GLOBAL)
  set(used "")

  if(NOT headers OR binaries MATCHES "NOTFOUND")
    set(folder ${bundle}/sources/${name})
    string(SHA1 recipe "${ARGN}")
    if(NOT EXISTS ${folder}/${recipe})
      message(STATUS "Building ${name} from its source")
      fetch_source(${name} ${folder})
      if(library_LINKS)
        build_source(${name} ${folder})
      endif()
      file(TOUCH ${folder}/${recipe})
    endif()
    unset(headers)
    find_path(headers ${library_HEADER} PATHS ${bundle}/include ${folder}/include ${folder}
      NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
    set(binaries "")
    list(APPEND library_LINKS ${library_ALSO})
    foreach(link IN LISTS library_LINKS)
      find_library(${link}_built NAMES ${link} ${link}_static PATHS ${bundle}/lib
        NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
      list(APPEND binaries ${${link}_built})
      install(FILES ${${link}_built} DESTINATION lib/texloom RENAME lib${link}.a)
    endforeach()
    list(TRANSFORM library_USES PREPEND libraries:: OUTPUT_VARIABLE used)
    target_compile_definitions(libraries::${name} INTERFACE ${library_STATIC})
    list(TRANSFORM library_NOTICES PREPEND ${folder}/)
    install(FILES ${library_NOTICES} DESTINATION share/texloom/licenses/${name})
    install(FILES ${library_NOTICES} DESTINATION texloom/licenses/${name}
      COMPONENT python EXCLUDE_FROM_ALL)
  endif()

  target_include_directories(libraries::${name} INTERFACE ${headers})
  target_link_libraries(libraries::${name} INTERFACE ${binaries} ${used})
  set_property(GLOBAL APPEND_STRING PROPERTY texloom_imports
    "texloom_import(${name} \"${library_LINKS}\" \"${used}\")\n")
endfunction()
