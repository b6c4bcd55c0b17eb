# TableGen: each .td file's outputs land in the mirrored folder of the build tree.

add_custom_target(TricTableGen)

# tric_tablegen(<file.td> <output> <mlir-tblgen option>...)
function(tric_tablegen source output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${path} -d ${path}.d --write-if-changed
    DEPENDS ${source}
    DEPFILE ${path}.d
    VERBATIM)
  target_sources(TricTableGen PRIVATE ${path})
endfunction()
