find_package(Catch2 REQUIRED)
include(Catch)

set(DISCERN_TEST_UNITS 2 CACHE STRING "Translation units for the unit tests; more need less memory each")

function(discern_catch_tests target units)
  add_executable(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE ${example_data})
  target_link_libraries(${target} PRIVATE Catch2::Catch2WithMain)
  discern_unity_build(${target} ${units})
  catch_discover_tests(${target})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/(benchmarks|misuse|package|tool)/[^/]*$")
discern_catch_tests(unit_tests ${DISCERN_TEST_UNITS} ${sources})
target_link_libraries(unit_tests PRIVATE discern::discern)

if(TARGET discern_tool)
  find_package(nlohmann_json REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS tool/*.cpp)
  discern_catch_tests(tool_tests 1 ${sources})
  target_compile_definitions(tool_tests PRIVATE DISCERN_TOOL="$<TARGET_FILE:discern_tool>")
  target_compile_options(tool_tests PRIVATE -O0)
  target_link_libraries(tool_tests PRIVATE discern::discern nlohmann_json::nlohmann_json)
  add_dependencies(tool_tests discern_tool)
endif()

# Tests that call the compiler themselves.

get_target_property(eigen_dirs Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM eigen_dirs PREPEND -isystem OUTPUT_VARIABLE eigen_flags)
set(compiler ${CMAKE_CXX_COMPILER} -std=c++20 ${eigen_flags})
set(check_syntax ${compiler} -fsyntax-only -I${PROJECT_SOURCE_DIR}/include)

add_test(NAME "the snippets of the manual compile" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/check ${check_syntax})
set_tests_properties("the snippets of the manual compile" PROPERTIES COST 100)

file(GLOB sources CONFIGURE_DEPENDS misuse/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(NAME "misuse ${name} is named" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check ${source} ${check_syntax})
endforeach()

foreach(way find_package FetchContent include_path)
  add_test(NAME "a project uses discern through ${way}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${way} ${compiler})
endforeach()

add_test(NAME "folders include only the layers below them" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/check_layers)
