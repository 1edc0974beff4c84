# A user's project, which links consumer.c in each way that CMake offers.
cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(patterns ${WANTED_VERSION} REQUIRED)
find_package(patterns REQUIRED) # As a subdirectory would, again.

function(consumer name library)
  add_executable(${name} consumer.c)
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

consumer(package_shared patterns::patterns)
consumer(package_static patterns::static)

if(WITH_MODULES)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(shared REQUIRED IMPORTED_TARGET patterns)
  pkg_check_modules(archive REQUIRED IMPORTED_TARGET patterns-static)
  consumer(module_shared PkgConfig::shared)
  consumer(module_static PkgConfig::archive)
endif()
