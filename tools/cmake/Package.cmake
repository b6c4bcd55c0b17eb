# Lays the build folder out as an installed tree, and says what `cmake --install` copies.

include(CMakePackageConfigHelpers)

# tric finds its kernel library at ../share/tric/kernels.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/share/tric ${PROJECT_BINARY_DIR}/share/tric SYMBOLIC)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/tric)
configure_file(share/tric/cmake/tricConfig.cmake ${package}/tricConfig.cmake COPYONLY)
configure_file(share/tric/cmake/TricAddLibrary.cmake ${package}/TricAddLibrary.cmake COPYONLY)
write_basic_package_version_file(${package}/tricConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)

# For a project that takes tric by add_subdirectory or FetchContent.
add_executable(tric::tric ALIAS tric)
include(share/tric/cmake/TricAddLibrary.cmake)

if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS tric DESTINATION bin)
  install(TARGETS tric-sim DESTINATION lib)
  install(DIRECTORY ${package} DESTINATION lib/cmake)
  install(DIRECTORY share/tric/kernels share/tric/examples DESTINATION share/tric)
endif()
