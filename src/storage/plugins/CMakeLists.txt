# One module for each vendor's SDK, which storage/bucket/plugin.cc loads at a bucket's first use.
set(LOCHAN_STORES s3 azure gcs CACHE STRING "The object stores whose plugins are built")
set(CMAKE_MESSAGE_LOG_LEVEL WARNING)
add_custom_target(lochan_stores)

function(lochan_store name)
  add_library(lochan_store_${name} MODULE ${name}.cc)
  target_link_libraries(lochan_store_${name} PRIVATE lochan_options ${ARGN})
  target_link_options(lochan_store_${name} PRIVATE LINKER:--as-needed)
  set_target_properties(
    lochan_store_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lochan-stores)
  add_dependencies(lochan_stores lochan_store_${name})
endfunction()

if(s3 IN_LIST LOCHAN_STORES)
  set(BUILD_SHARED_LIBS ON) # Tells the SDK's package which of its builds to import.
  find_package(AWSSDK REQUIRED QUIET COMPONENTS s3)
  find_package(CURL REQUIRED)
  lochan_store(s3 aws-cpp-sdk-s3 aws-cpp-sdk-core CURL::libcurl)
endif()
if(azure IN_LIST LOCHAN_STORES)
  find_package(azure-storage-blobs-cpp CONFIG REQUIRED)
  find_package(azure-identity-cpp CONFIG REQUIRED)
  find_package(CURL REQUIRED)
  lochan_store(azure Azure::azure-storage-blobs Azure::azure-identity CURL::libcurl)
  target_sources(lochan_store_azure PRIVATE azure_transport.cc)
endif()
if(gcs IN_LIST LOCHAN_STORES)
  find_package(google_cloud_cpp_storage CONFIG REQUIRED)
  lochan_store(gcs google-cloud-cpp::storage)
endif()

# Where the Python module of the build tree looks.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/lochan ${PROJECT_BINARY_DIR}/lib/lochan-stores)
file(CREATE_LINK ../../lib/lochan-stores ${PROJECT_BINARY_DIR}/python/lochan/lochan-stores SYMBOLIC)
