find_package(Threads REQUIRED)

# Designs are compiled when they are first run, and find Verilator's runtime in this library.
set(runtime verilated.cpp verilated_threads.cpp verilated_dpi.cpp verilated_cov.cpp)
list(TRANSFORM runtime PREPEND "${verilator_root}/include/")
add_library(lemni_verilated SHARED ${runtime})
set_target_properties(lemni_verilated PROPERTIES UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(lemni_verilated SYSTEM PUBLIC
                           ${verilator_root}/include ${verilator_root}/include/vltstd)
target_compile_options(lemni_verilated PRIVATE -w -Og)
target_link_libraries(lemni_verilated PUBLIC Threads::Threads)
install(TARGETS lemni_verilated DESTINATION ${CMAKE_INSTALL_LIBDIR}/lemni)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
lemni_private_library(lemni_bench ${sources})
target_link_libraries(lemni_bench PUBLIC lemni_flow lemni_runtime lemni_verilated ${CMAKE_DL_LIBS})
