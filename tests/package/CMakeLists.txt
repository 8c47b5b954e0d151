# A user's project. It fetches discern from DISCERN_URL if that is set, and otherwise finds the installed package.
# WITH_MPI builds the MPI example instead, which the check copies here.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX)

if(WITH_MPI)
  find_package(discern 0.1 REQUIRED COMPONENTS mpi)
  add_executable(user clusters_on_ranks.cpp)
  target_link_libraries(user PRIVATE discern::mpi)
  return()
endif()

if(DISCERN_URL)
  include(FetchContent)
  FetchContent_Declare(discern GIT_REPOSITORY ${DISCERN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(discern)
else()
  find_package(discern 0.1 REQUIRED)
endif()

add_executable(user main.cpp)
target_link_libraries(user PRIVATE discern::discern)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_compile_definitions(user PRIVATE EXPECT_OPENMP)
endif()
