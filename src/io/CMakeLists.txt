add_library(texloom_io STATIC)
add_unit(texloom_io io *.cpp)
add_library(texloom::io ALIAS texloom_io)
set_target_properties(texloom_io PROPERTIES EXPORT_NAME io)
target_include_directories(texloom_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(texloom_io
  PUBLIC texloom
  PRIVATE libraries::fast_float libraries::fmt libraries::jpeg libraries::pugixml libraries::spng
          libraries::tiff libraries::webp libraries::yaml)
