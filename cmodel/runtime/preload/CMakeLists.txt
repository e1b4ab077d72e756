# Loaded into every program of a `lemni run`, so it needs the C library alone.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lemni_preload MODULE ${sources})
lemni_unite_by_folder(lemni_preload ${sources})
set_target_properties(lemni_preload PROPERTIES OUTPUT_NAME lemni-preload CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(lemni_preload PRIVATE -fno-exceptions -fno-threadsafe-statics
                                             -fno-sanitize=all)
target_link_options(lemni_preload PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    LINKER:--as-needed,--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(lemni_preload PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS lemni_preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/lemni)
