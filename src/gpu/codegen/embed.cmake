# Writes the kernel files under FOLDER into the C++ source OUTPUT, named by their paths from gpu/.
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*.cl)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} text)
  string(REGEX REPLACE "^gpu/" "" name ${path})
  string(APPEND entries "  if (name == \"${name}\") return R\"kernel(${text})kernel\";\n")
endforeach()
string(SHA256 digest "${entries}")
file(WRITE ${OUTPUT} "#include \"gpu/codegen/files.h\"

std::string_view texloom::gpu::kernel_file(std::string_view name) {
${entries}  return {};
}

std::string_view texloom::gpu::kernel_files_digest() { return \"${digest}\"; }
")
