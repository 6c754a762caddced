# zlib's own project always builds a shared library too, and names the static one otherwise on Windows.
cmake_minimum_required(VERSION 3.25)
project(zlib C)
file(GLOB sources ${SOURCE}/*.c)
list(FILTER sources EXCLUDE REGEX "/gz[a-z]*\\.c$")
add_library(z STATIC ${sources})
install(TARGETS z)
install(FILES ${SOURCE}/zlib.h ${SOURCE}/zconf.h DESTINATION include)
