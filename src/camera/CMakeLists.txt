add_unit(texloom camera *.cpp EXCEPT "/camera/files/")
add_unit(texloom camera_files files/*.cpp OPTIONS ${runs_once})
target_link_libraries(texloom PRIVATE libraries::pugixml libraries::yaml libraries::zip)
