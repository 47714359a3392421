# What the Spark Connect server is built on. scripts/install_connect.py lays out the protocol's
# descriptors and nanoarrow's sources; the messages are generated here, and none is committed.
set(CONNECT_SOURCE_DIR "" CACHE PATH "Spark Connect's descriptors and nanoarrow's sources")
set(descriptors ${CONNECT_SOURCE_DIR}/descriptors.pb)
if(NOT EXISTS ${descriptors})
  message(FATAL_ERROR "No protocol under CONNECT_SOURCE_DIR='${CONNECT_SOURCE_DIR}'. Use ./dev.")
endif()

enable_language(C)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
# Its Abseil is a release build, and lacks what the headers call in a debug one.
target_compile_definitions(gRPC::grpc++ INTERFACE $<$<CONFIG:Debug>:NDEBUG>)
find_library(RPC_STATUS_LIBRARY google_cloud_cpp_rpc_status_protos REQUIRED)
find_library(RPC_DETAILS_LIBRARY google_cloud_cpp_rpc_error_details_protos REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set(spark_protos base catalog commands common expressions ml ml_common pipelines relations types)
set(delta_protos base commands relations)
list(TRANSFORM spark_protos PREPEND spark/connect/)
list(TRANSFORM delta_protos PREPEND delta/connect/)
foreach(name ${spark_protos} ${delta_protos})
  list(APPEND proto_files ${name}.proto)
  list(APPEND proto_sources ${generated}/${name}.pb.cc ${generated}/${name}.pb.h)
endforeach()
add_custom_command(
  OUTPUT ${proto_sources}
  COMMAND protobuf::protoc --descriptor_set_in=${descriptors} --cpp_out=${generated}
          --proto_path=${CMAKE_PREFIX_PATH}/include ${proto_files}
  DEPENDS ${descriptors})
add_library(connect_messages STATIC ${proto_sources})
target_include_directories(connect_messages SYSTEM PUBLIC ${generated})
target_link_libraries(connect_messages PUBLIC protobuf::libprotobuf)
# libprotobuf does the parsing, so optimising the generated code buys little for minutes of work.
target_compile_options(connect_messages PRIVATE -O0 -w)

block(PROPAGATE nanoarrow_sources)
  set(NANOARROW_VERSION 0.10.0)
  set(NANOARROW_VERSION_MAJOR 0)
  set(NANOARROW_VERSION_MINOR 10)
  set(NANOARROW_VERSION_PATCH 0)
  set(folder ${CONNECT_SOURCE_DIR}/nanoarrow/src/nanoarrow)
  configure_file(${folder}/nanoarrow_config.h.in ${generated}/nanoarrow/nanoarrow_config.h)
  file(GLOB nanoarrow_sources ${folder}/common/*.c ${folder}/ipc/*.c)
  foreach(name builder emitter refmap verifier)
    list(APPEND nanoarrow_sources ${CONNECT_SOURCE_DIR}/flatcc/src/runtime/${name}.c)
  endforeach()
endblock()
add_library(nanoarrow STATIC ${nanoarrow_sources})
target_include_directories(nanoarrow SYSTEM PUBLIC ${CONNECT_SOURCE_DIR}/nanoarrow/src ${generated}
                                            PRIVATE ${CONNECT_SOURCE_DIR}/flatcc/include)
target_compile_options(nanoarrow PRIVATE -w)

# The server carries the text of the Python worker, since the interpreter need not have Lochan.
block()
  file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/lochan/_worker/*.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
  foreach(module ${modules})
    cmake_path(GET module STEM name)
    file(READ ${module} text)
    string(APPEND entries "{\"${name}\", R\"module(${text})module\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/worker_modules.inc CONTENT "@entries@" @ONLY)
endblock()
