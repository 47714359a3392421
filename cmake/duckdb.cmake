# scripts/install_duckdb.py lays out the prebuilt library beside the headers of the same version. The
# scan also needs the Parquet extension's headers, which only the source package has.
set(DUCKDB_SOURCE_DIR "" CACHE PATH "DuckDB's headers, as in its source tree, and lib/libduckdb.so")
set(DUCKDB_LIBRARY ${DUCKDB_SOURCE_DIR}/lib/libduckdb.so)
if(NOT EXISTS ${DUCKDB_LIBRARY})
  message(FATAL_ERROR "No DuckDB under DUCKDB_SOURCE_DIR='${DUCKDB_SOURCE_DIR}'. Use ./dev.")
endif()

add_library(duckdb SHARED IMPORTED)
set_target_properties(duckdb PROPERTIES IMPORTED_LOCATION ${DUCKDB_LIBRARY})
foreach(folder src/include extension/parquet/include third_party/utf8proc/include
               third_party/parquet third_party/thrift third_party/fastpforlib)
  target_include_directories(duckdb INTERFACE ${DUCKDB_SOURCE_DIR}/${folder})
endforeach()

# Our binaries load a copy that starts sooner, and the packages carry that copy.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(PRELINKED_DUCKDB ${PROJECT_BINARY_DIR}/duckdb/libduckdb.so)
set(prelink ${PROJECT_SOURCE_DIR}/scripts/prelink_duckdb.py)
add_custom_command(
  OUTPUT ${PRELINKED_DUCKDB}
  COMMAND Python::Interpreter -B ${prelink} ${DUCKDB_LIBRARY} ${PRELINKED_DUCKDB}
  DEPENDS ${DUCKDB_LIBRARY} ${prelink} ${PROJECT_SOURCE_DIR}/scripts/packager/elf.py)
add_custom_target(prelinked_duckdb DEPENDS ${PRELINKED_DUCKDB})
add_dependencies(duckdb prelinked_duckdb)
list(PREPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR}/duckdb)

# The library is a release build, and its headers must see the same settings.
target_compile_definitions(duckdb INTERFACE NDEBUG LOCHAN_DUCKDB_VERSION="v1.5.6")
