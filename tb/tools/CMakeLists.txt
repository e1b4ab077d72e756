find_package(CLI11 REQUIRED)

set(commands ${CMAKE_CURRENT_SOURCE_DIR}/run/run_command.cpp)
if(LEMNI_RTL)
  file(GLOB commands CONFIGURE_DEPENDS */*_command.cpp)
endif()
# One unit, not optimized: these files only declare options, and CLI11 is slow to compile.
add_executable(lemni main.cpp ${commands})
lemni_publish(lemni lemni)
set_target_properties(lemni PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH "$ORIGIN/${bin_to_private}")
target_compile_definitions(lemni PRIVATE LEMNI_VERSION="${PROJECT_VERSION}"
                                         LEMNI_RTL=$<BOOL:${LEMNI_RTL}>)
target_compile_options(lemni PRIVATE -O0)
target_link_libraries(lemni PRIVATE lemni_runtime CLI11::CLI11)
if(NOT LEMNI_RTL)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
file(GLOB jobs vectors/*.cpp regress/*.cpp)
list(REMOVE_ITEM sources ${commands} ${jobs})
list(REMOVE_ITEM jobs ${commands})
lemni_private_library(lemni_tools ${sources})
target_link_libraries(lemni_tools PUBLIC lemni_bench)

# The commands that need the catalogue of all blocks. They spend their time in the model or in other
# processes, so they are built for a quick compilation.
lemni_private_library(lemni_jobs ${jobs})
target_compile_options(lemni_jobs PRIVATE -Og)
target_link_libraries(lemni_jobs PUBLIC lemni_tools lemni_blocks)
target_link_libraries(lemni PRIVATE lemni_jobs)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_library(lemni_mpi MODULE farm/mpi/mpi_ranks.cpp)
  set_target_properties(lemni_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(lemni_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(lemni_mpi PRIVATE MPI::MPI_CXX)
  add_dependencies(lemni lemni_mpi)
  install(TARGETS lemni_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/lemni)
endif()
