cmake_minimum_required(VERSION 3.21)
project(discern VERSION 0.3.0 DESCRIPTION "Fast, exact classification on Eigen" LANGUAGES CXX)

option(DISCERN_BUILD_TOOL "Build the discern command (needs CLI11 and nlohmann-json)" OFF)
option(DISCERN_BUILD_EXAMPLES "Build the example programs" OFF)
option(DISCERN_BUILD_MPI "Also build the examples and tests that need MPI" OFF)
option(DISCERN_BUILD_TESTS "Build the tests (needs Catch2)" OFF)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The library.

if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()
find_package(OpenMP COMPONENTS CXX)

add_library(discern INTERFACE)
add_library(discern::discern ALIAS discern)
target_compile_features(discern INTERFACE cxx_std_20)
target_include_directories(discern INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(discern INTERFACE Eigen3::Eigen)
if(OpenMP_CXX_FOUND)
  target_link_libraries(discern INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
endif()

# Only a project that links this needs MPI, and finds it itself.
add_library(discern_mpi INTERFACE)
add_library(discern::mpi ALIAS discern_mpi)
target_link_libraries(discern_mpi INTERFACE discern::discern MPI::MPI_CXX)

# Installation. The package looks for OpenMP again, since its user may have another compiler.

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/discern)
file(CONFIGURE OUTPUT discernConfig.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 NO_MODULE)
endif()
if(NOT TARGET discern::discern)
  include("${CMAKE_CURRENT_LIST_DIR}/discernTargets.cmake")
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(discern::discern INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()
foreach(discern_component IN LISTS discern_FIND_COMPONENTS)
  if(discern_component STREQUAL "mpi")
    find_package(MPI QUIET COMPONENTS CXX)
    set(discern_mpi_FOUND ${MPI_CXX_FOUND})
  endif()
  if(discern_FIND_REQUIRED_${discern_component} AND NOT discern_${discern_component}_FOUND)
    set(discern_FOUND FALSE)
    set(discern_NOT_FOUND_MESSAGE "No component '${discern_component}'. The only one is mpi, which needs MPI for C++")
  endif()
endforeach()
if(discern_mpi_FOUND AND NOT TARGET discern::mpi)
  add_library(discern::mpi INTERFACE IMPORTED)
  target_link_libraries(discern::mpi INTERFACE discern::discern MPI::MPI_CXX)
endif()
]])
write_basic_package_version_file(discernConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(TARGETS discern EXPORT discernTargets)
install(EXPORT discernTargets NAMESPACE discern:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/discernConfig.cmake ${PROJECT_BINARY_DIR}/discernConfigVersion.cmake
  DESTINATION ${package_dir})
install(DIRECTORY include/discern TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The project's own programs. Nothing below reaches a user of the library.

if(NOT (DISCERN_BUILD_TOOL OR DISCERN_BUILD_EXAMPLES OR DISCERN_BUILD_TESTS))
  return()
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "-O" AND NOT MSVC)
  add_compile_options(-O2)
endif()
if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
endif()
# Warnings are errors on the tested compilers only, so that a newer one cannot stop a user's build.
if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^(GNU 12|Clang 19)\\.")
  add_compile_options(-Werror)
endif()
set(example_data "DISCERN_EXAMPLE_DATA=\"${PROJECT_SOURCE_DIR}/examples/data\"")

# Compiles a target's sources as at most `units` translation units, which share their template instantiations.
function(discern_unity_build target units)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  math(EXPR batch "(${count} + ${units} - 1) / ${units}")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch})
endfunction()

if(DISCERN_BUILD_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

enable_testing()
add_subdirectory(examples)
if(DISCERN_BUILD_TESTS)
  add_subdirectory(tests)
endif()
