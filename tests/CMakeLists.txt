find_package(Catch2 REQUIRED)
include(Catch)

# Catch2 2 is a header. Compiling its main here serves any standard library and processor.
if(Catch2_VERSION VERSION_LESS 3)
  file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_compile_options(catch_main PRIVATE -O0)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
else()
  add_library(catch_main ALIAS Catch2::Catch2WithMain)
endif()

set(DISCERN_TEST_UNITS 2 CACHE STRING "Translation units for the unit tests; more need less memory each")

function(discern_catch_tests target units)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE ${example_data})
  target_link_libraries(${target} PRIVATE catch_main)
  discern_unity_build(${target} ${units})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/(benchmarks|fuzz|misuse|mpi|package|tool)/[^/]*$")
discern_catch_tests(unit_tests ${DISCERN_TEST_UNITS} ${sources})
target_link_libraries(unit_tests PRIVATE discern::discern)
catch_discover_tests(unit_tests PROPERTIES LABELS unit)

if(DISCERN_BUILD_MPI)
  file(GLOB sources CONFIGURE_DEPENDS mpi/*.cpp)
  discern_catch_tests(mpi_tests 1 ${sources})
  set_target_properties(mpi_tests PROPERTIES EXCLUDE_FROM_ALL ON)
  target_compile_options(mpi_tests PRIVATE -O0)
  target_link_libraries(mpi_tests PRIVATE discern::mpi)
  foreach(ranks 1 2 3)
    add_test(NAME "the MPI tests pass on ${ranks} ranks"
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch ${ranks} $<TARGET_FILE:mpi_tests> --order decl)
    set_tests_properties("the MPI tests pass on ${ranks} ranks" PROPERTIES LABELS deployment)
  endforeach()
endif()

if(TARGET discern_tool)
  find_package(nlohmann_json REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS tool/*.cpp)
  file(GLOB drawing CONFIGURE_DEPENDS ../examples/cli/report/*.cpp)
  discern_catch_tests(tool_tests 1 ${sources} ${drawing})
  target_compile_definitions(tool_tests PRIVATE DISCERN_TOOL="$<TARGET_FILE:discern_tool>")
  target_compile_options(tool_tests PRIVATE -O0)
  target_link_libraries(tool_tests PRIVATE discern::discern nlohmann_json::nlohmann_json)
  add_dependencies(tool_tests discern_tool)
  catch_discover_tests(tool_tests)
endif()

include(examples.cmake)

# Tests that call the compiler themselves.

get_target_property(eigen_dirs Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM eigen_dirs PREPEND -isystem OUTPUT_VARIABLE eigen_flags)
set(compiler ${CMAKE_CXX_COMPILER} -std=c++20 ${eigen_flags})
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
set(check_syntax ${compiler} -fsyntax-only -I${PROJECT_SOURCE_DIR}/include ${mpi_flags})

add_test(NAME "the snippets of the manual compile" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/check ${check_syntax})
set_tests_properties("the snippets of the manual compile" PROPERTIES COST 100)

file(GLOB sources CONFIGURE_DEPENDS misuse/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(NAME "misuse ${name} is named" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check ${source} ${check_syntax})
endforeach()

# Tests with the label `deployment` are left to their stage of .ci/run.
set(ways find_package FetchContent include_path)
if(DISCERN_BUILD_MPI)
  list(APPEND ways mpi_component)
endif()
foreach(way IN LISTS ways)
  add_test(NAME "a project uses discern through ${way}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${way} ${compiler})
  set_tests_properties("a project uses discern through ${way}" PROPERTIES LABELS deployment)
endforeach()

add_test(NAME "folders include only the layers below them" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/check_layers)
