find_package(CLI11 REQUIRED)
get_target_property(cli11_headers CLI11::CLI11 INTERFACE_INCLUDE_DIRECTORIES)
add_library(lochan_arguments OBJECT arguments.cc)
target_link_libraries(lochan_arguments PRIVATE lochan_options)
target_include_directories(lochan_arguments SYSTEM PRIVATE ${cli11_headers})
target_precompile_headers(lochan_arguments REUSE_FROM lochan_pch)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/arguments.cc$")
add_executable(lochan ${sources})
find_library(EDIT_LIBRARY edit REQUIRED)
target_link_libraries(lochan PRIVATE lochan_arguments lochan_api ${EDIT_LIBRARY})
# DuckDB looks up thousands of symbols at each start, and libraries are searched in order.
target_link_options(lochan PRIVATE ${DUCKDB_LIBRARY})
target_precompile_headers(lochan REUSE_FROM lochan_pch)

add_executable(lochan-serve serve/main.cc output.cc)
target_link_libraries(lochan-serve PRIVATE lochan_arguments lochan_api lochan_connect)
