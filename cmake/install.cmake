# The shared library, and what `cmake --install` lays out.
include(CMakePackageConfigHelpers)

# The layers hide every symbol. The few files that define the public API are compiled again with
# theirs visible, and so the linker leaves their twins in the layers alone.
set(public_sources ${PROJECT_SOURCE_DIR}/src/core/error.cc
                   ${PROJECT_SOURCE_DIR}/src/core/error_table.cc)
file(GLOB api_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/api/*.cc)
foreach(source ${api_sources})
  file(STRINGS ${source} defines_public_api REGEX "^#include <lochan/lochan.h>")
  if(defines_public_api)
    list(APPEND public_sources ${source})
  endif()
endforeach()

add_library(lochan_shared SHARED ${public_sources})
add_library(lochan::lochan ALIAS lochan_shared)
target_link_libraries(lochan_shared PRIVATE lochan_api)
target_include_directories(lochan_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                   $<INSTALL_INTERFACE:include>)
target_compile_features(lochan_shared INTERFACE cxx_std_20)
target_link_options(lochan_shared PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(
  lochan_shared
  PROPERTIES OUTPUT_NAME lochan
             EXPORT_NAME lochan
             VERSION ${PROJECT_VERSION}
             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
             CXX_VISIBILITY_PRESET default
             EXPORT_COMPILE_COMMANDS OFF
             LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)

# An installed copy loads the environment's libraries, until ./dev package gives it its own.
set_target_properties(lochan lochan-serve lochan_shared
                      PROPERTIES INSTALL_RPATH "${CMAKE_PREFIX_PATH}/lib;${DUCKDB_SOURCE_DIR}/lib")
install(TARGETS lochan lochan-serve RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/lochan-stores DESTINATION lib OPTIONAL)
install(TARGETS lochan_shared EXPORT lochan LIBRARY DESTINATION lib)
# The toolchain's linker follows no run path, so it is told where DuckDB's library is.
target_link_options(lochan_shared INTERFACE
                    $<INSTALL_INTERFACE:-Wl,-rpath-link=$<INSTALL_PREFIX>/lib>)
install(FILES ${PRELINKED_DUCKDB} DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/lochan DESTINATION include)
install(EXPORT lochan NAMESPACE lochan:: FILE lochan-targets.cmake DESTINATION lib/cmake/lochan)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lochan-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/lochan-config.cmake
              ${PROJECT_BINARY_DIR}/lochan-config-version.cmake DESTINATION lib/cmake/lochan)

if(NOT TARGET lochan_stores)
  add_custom_target(lochan_stores)
endif()
