target_link_libraries(vectors_test PRIVATE lemni_jobs)
target_link_libraries(blocks_test PRIVATE lemni_jobs)
target_link_libraries(regress_test PRIVATE lemni_jobs)
target_link_libraries(regress_draw_test PRIVATE lemni_jobs)
target_link_libraries(bindings_test PRIVATE lemni_jobs lemni_dpi)
# Only the compiled benches call it, so the linker would leave it out.
target_link_options(bindings_test PRIVATE -Wl,--no-as-needed)

find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
# Debian's SystemC is built as C++17.
target_compile_definitions(PkgConfig::SystemC INTERFACE SC_CPLUSPLUS=201703L)
target_link_libraries(systemc_test PRIVATE lemni_systemc PkgConfig::SystemC)

target_link_libraries(lemni-bench PRIVATE lemni_jobs lemni_dpi lemni_systemc PkgConfig::SystemC)
target_link_options(lemni-bench PRIVATE -Wl,--no-as-needed)
